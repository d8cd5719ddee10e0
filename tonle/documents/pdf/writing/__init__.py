"""Takes the old text out of a page, and puts its translation in."""
