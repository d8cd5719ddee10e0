"""The Redis side of the translate seam, as senders see it."""
