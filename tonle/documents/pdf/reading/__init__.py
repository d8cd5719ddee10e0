"""Reads what a page draws: its glyphs, its artwork, and the operators that they come from."""
