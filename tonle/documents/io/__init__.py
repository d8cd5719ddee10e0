"""Reading and writing that several formats share: text files, archives, CSV, JSON and wrapped lines."""
