"""Cutting text into the segments that a model translates."""
