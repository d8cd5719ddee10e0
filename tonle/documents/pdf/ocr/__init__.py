"""Reads the pages whose text cannot be taken from the file: scans, and text layers that are broken."""
