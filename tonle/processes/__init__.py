"""Child processes, and what passes between them and their parent."""
