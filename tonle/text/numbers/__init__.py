"""Reading numbers, and checking that a translation keeps them."""
