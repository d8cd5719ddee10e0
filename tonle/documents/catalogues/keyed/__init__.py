"""Message files that hold a value for each key, and do not record what it was translated from."""
