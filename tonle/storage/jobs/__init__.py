"""Document jobs as they are stored. Each is a folder of files that are written once; its status is derived."""
