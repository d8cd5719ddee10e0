"""How many tokens a batch may have: fewer after the engine has run out of memory, and then more again."""

import logging
import time

log = logging.getLogger(__name__)

# These are judgements.
_FEWEST_TOKENS = 128  # the budget shrinks no further, since one sentence may have as many
RECOVERY_SECONDS = 5.0  # after which it doubles. If memory is still short, that costs one batch its first try


class Budget:
    def __init__(self, model: str, full_tokens: int) -> None:
        self._model = model
        self._full_tokens = full_tokens
        self._tokens = full_tokens
        self._changed_at = 0.0

    def tokens(self) -> int:
        """The padded source tokens that a greedy batch may have now."""
        while self._tokens < self._full_tokens and time.monotonic() >= self._changed_at + RECOVERY_SECONDS:
            self._tokens = min(self._tokens * 2, self._full_tokens)
            self._changed_at += RECOVERY_SECONDS
        return self._tokens

    def shrink(self, failed_tokens: int) -> None:
        """Go to half of the budget under which a batch ran out of memory. Batches that fail together count once."""
        self._tokens = min(self._tokens, max(failed_tokens // 2, _FEWEST_TOKENS))
        self._changed_at = time.monotonic()
        log.warning("%s ran out of memory. For a while, batches have %d tokens", self._model, self._tokens)


def is_out_of_memory(error: BaseException | None) -> bool:
    """Whether the host's memory ran out, or CUDA's, or cuBLAS's."""
    return isinstance(error, MemoryError) or "out of memory" in str(error) or "ALLOC_FAILED" in str(error)
