"""Hiding from a model what it must not change or cannot read."""
