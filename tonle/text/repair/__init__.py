"""Finding and mending the faults in a model's output, and putting tags back on its words."""
