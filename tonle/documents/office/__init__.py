"""Word, Excel, PowerPoint and OpenDocument files, which keep their text in runs."""
