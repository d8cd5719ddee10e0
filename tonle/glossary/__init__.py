"""Glossaries: reading their terms from a file, and finding them in a text."""
