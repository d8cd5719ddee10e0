"""Files of translations: reading them into a memory's entries, and writing a memory as TMX."""
