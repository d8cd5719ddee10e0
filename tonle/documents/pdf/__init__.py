"""PDF: reading its text, setting the translation in its place, and OCR."""
