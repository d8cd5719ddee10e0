"""Translation memories: people's translations, and when one of them fits a new text."""
