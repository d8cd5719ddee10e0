"""What users call: the HTTP API and the command line."""
