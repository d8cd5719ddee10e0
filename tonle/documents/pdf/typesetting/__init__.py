"""Sets translated text in a PDF: fonts, shaping, lines, and the operators that draw them."""
