"""Every kind of load and failure at once, for a long time: `python -m benchmarks.soak`."""
