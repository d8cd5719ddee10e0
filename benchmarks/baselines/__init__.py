"""Other runtimes on the same weights. Each has `translate(sources, beam_size)`, from token ids to token ids."""
