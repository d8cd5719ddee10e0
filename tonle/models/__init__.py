"""Models as the pipeline sees them, wherever they run."""
