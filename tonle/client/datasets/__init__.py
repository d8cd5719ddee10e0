"""Folders of shards, here or in an object store: reaching them, treating their shards alike, and their layouts."""
