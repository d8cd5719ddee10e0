"""Khmer: its words, which no spaces part, and its spellings that look the same."""
