"""One module a file type, each with `make(path, sentences)`."""
