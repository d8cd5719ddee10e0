"""The data folder, and what users keep in it."""
