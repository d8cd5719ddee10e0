"""Getting models ready: converting, checking and loading them."""
