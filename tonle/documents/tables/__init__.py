"""Tables of data: CSV, TSV and JSON Lines."""
