"""Files that hold other files: .gz and .zst around one, and a ZIP around many."""
