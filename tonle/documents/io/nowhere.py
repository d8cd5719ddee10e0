"""What a first pass writes to."""

import io
from typing import Any


class Nowhere(io.RawIOBase):
    """A file that keeps nothing. Not the null device: zipfile believes the positions which that reports."""

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        return len(data)
