"""Rules about text, as pure functions."""
