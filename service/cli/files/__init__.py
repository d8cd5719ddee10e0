"""The files of `tonle translate`: which they are, and where and how their results are written."""
