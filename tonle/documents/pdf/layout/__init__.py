"""Finds the lines and paragraphs in a page's glyphs, and the room that their translations may fill."""
