"""Units: what a format hands to the pipeline, and gets back."""
