"""The child process in which a user's file is parsed, with a cap on its memory."""
