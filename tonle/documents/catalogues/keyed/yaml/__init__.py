"""YAML message files."""
