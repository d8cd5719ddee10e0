"""The keyed message files that are XML."""
