"""Markup, formulas and code that stand in plain text, as they do in datasets, apps and chats."""
