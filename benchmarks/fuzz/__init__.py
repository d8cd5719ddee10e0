"""Damaged and repetitive input for every parser that Tonle has of its own: `python -m benchmarks.fuzz`."""
