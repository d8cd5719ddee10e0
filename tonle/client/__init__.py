"""The Python API: a client of a Tonle server, which may be a private one that it has started."""
