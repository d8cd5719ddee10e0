"""The routes of Tonle's own API."""
