"""The Redis backend as its senders see it, with the job queue and the usage counters."""
