"""The HTTP server: Tonle's own API, the compatible ones and the web page."""
