"""Which language a text is in, and the codes that a language goes by."""
