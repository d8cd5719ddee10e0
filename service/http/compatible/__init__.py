"""Other servers' APIs, each a thin adapter over the same gateway."""
