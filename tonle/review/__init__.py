"""The review of a finished job: its segments, their corrections, and the document made again with those."""
