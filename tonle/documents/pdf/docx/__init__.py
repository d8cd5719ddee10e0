"""Gives a PDF's translation as an editable Word file, in which the text flows."""
