"""What does the work: the engine, the batcher and the Redis consumer."""
