"""Running document jobs."""
