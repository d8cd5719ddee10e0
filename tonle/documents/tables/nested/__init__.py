"""Tables whose rows hold objects and lists. A column is a path of keys, such as messages.content."""
