"""Programs' message files: gettext, XLIFF and JSON."""
