"""What the converters, the workers and the service share."""
