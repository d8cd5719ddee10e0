"""The files that a user names: which they are, and where and how their results are written."""
