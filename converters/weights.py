"""Hands out a checkpoint's tensors by name and shape, and keeps account of those that do not fit."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from converters.checkpoint import Tensors
from tonle.errors import ModelError

Array = NDArray[np.float32]
_MOST_LISTED = 12


class Weights:
    def __init__(self, tensors: Tensors) -> None:
        self._tensors = tensors
        self._used: set[str] = set()
        self._problems: dict[str, str] = {}

    def take(self, name: str, *shape: int) -> Array:
        """Return a copy, since CTranslate2 quantizes in place. A misfit gives zeros, so that `verify` can list all."""
        self._used.add(name)
        tensor = self._tensors.get(name)
        if tensor is None:
            self._problems[name] = "is missing"
        elif tensor.shape != shape:
            self._problems[name] = f"has shape {list(tensor.shape)}, not {list(shape)}"
        elif not np.isfinite(copy := tensor.astype(np.float32)).all():
            self._problems[name] = "holds NaN or infinity"
        else:
            return copy
        return np.zeros(shape, np.float32)

    def table(self, name: str, rows: int, width: int) -> Array:
        """The first rows of a table of positions, which may be longer and may have a batch axis of one."""
        shape = self._tensors[name].shape if name in self._tensors else (rows, width)
        fits = shape[-1] == width and max(shape[:-1], default=0) == np.prod(shape[:-1]) >= rows
        return self.take(name, *(shape if fits else (rows, width))).reshape(-1, width)[:rows]

    def blocks(self, names: Sequence[str], rows: int, *columns: int) -> list[Array]:
        """One block for each name. A repeated name is a fused tensor, and its blocks come in order."""
        parts = {
            name: np.split(self.take(name, rows * names.count(name), *columns), names.count(name))
            for name in dict.fromkeys(names)
        }
        return [parts[name].pop(0) for name in names]

    def verify(self, original: str, copies: Sequence[str], ignored: Sequence[str]) -> None:
        for name in self._tensors.keys() - self._used - set(ignored):
            if name not in copies:
                self._problems[name] = "is unused"
            elif original in self._tensors and not np.array_equal(self._tensors[name], self._tensors[original]):
                self._problems[name] = f"differs from {original}, to which it should be tied"
        # A few of each kind, because a renamed tensor is best recognized as one missing and one unused.
        lines = []
        for problem in dict.fromkeys(self._problems.values()):
            names = sorted(name for name in self._problems if self._problems[name] == problem)
            more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
            lines += [f"  {name} {problem}" for name in names[:_MOST_LISTED]]
            lines[-1] += more
        if lines:
            raise ModelError("\n".join(["The checkpoint's tensors do not fit its architecture:", *lines]))
