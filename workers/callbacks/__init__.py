"""Tells the `callback_url` of each job that the job has ended."""
