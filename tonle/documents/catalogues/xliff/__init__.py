"""XLIFF, and the dialects that translators' tools write."""
