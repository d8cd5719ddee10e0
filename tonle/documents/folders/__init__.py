"""What is translated among the files of a folder, whether that is on a disk or in a ZIP."""
