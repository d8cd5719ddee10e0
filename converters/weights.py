"""Hands out a checkpoint's tensors by name and shape, and keeps account of those that do not fit."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from converters.checkpoint import Tensors
from tonle.errors import ModelError

Array = NDArray[np.float32]
_MOST_LISTED = 12  # Names for each kind of problem. A judgement: enough to see the pattern, and short enough to read.


def misfit_error(problems: list[str]) -> ModelError:
    """The error for tensors that do not fit, with one line for each problem."""
    lines = [f"  {problem}" for problem in problems]
    return ModelError("\n".join(["The checkpoint's tensors do not fit its architecture:", *lines]))


class Weights:
    """Take each tensor that the model needs, and then call `verify`, which reports all problems at once."""

    def __init__(self, tensors: Tensors) -> None:
        self._tensors = tensors
        self._used: set[str] = set()
        self._problems: dict[str, str] = {}  # by the tensor's name

    def take(self, name: str, *shape: int) -> Array:
        """Return a tensor in float32. One that does not fit is noted for `verify`, and gives zeros.

        The result is a copy, since CTranslate2 quantizes in place.
        """
        self._used.add(name)
        tensor = self._tensors.get(name)
        if tensor is None:
            self._problems[name] = "is missing"
        elif tensor.shape != shape:
            self._problems[name] = f"has shape {list(tensor.shape)}, not {list(shape)}"
        else:
            copy = tensor.astype(np.float32)
            if np.isfinite(copy).all():
                return copy
            self._problems[name] = "holds NaN or infinity"
        return np.zeros(shape, np.float32)

    def table(self, name: str, rows: int, width: int) -> Array:
        """The first rows of a table of positions, which may be longer and may have a batch axis of one."""
        shape: tuple[int, ...] = (rows, width)
        if name in self._tensors and _holds_table(self._tensors[name].shape, rows, width):
            shape = self._tensors[name].shape
        return self.take(name, *shape).reshape(-1, width)[:rows]

    def blocks(self, names: Sequence[str], rows: int, *columns: int) -> list[Array]:
        """One block of `rows` rows for each name. A repeated name is a fused tensor, and its blocks come in order."""
        remaining = {}
        for name, count in Counter(names).items():
            fused = self.take(name, rows * count, *columns)
            remaining[name] = np.split(fused, count)
        return [remaining[name].pop(0) for name in names]

    def verify(self, original: str, copies: Sequence[str], ignored: Sequence[str]) -> None:
        """Raise a ModelError if a tensor did not fit, or was never taken.

        Those that may be left are the `ignored` ones, and `copies` that equal the `original`.
        """
        for name in self._tensors.keys() - self._used - set(ignored):
            if name not in copies:
                self._problems[name] = "is unused"
            elif original in self._tensors and not np.array_equal(self._tensors[name], self._tensors[original]):
                self._problems[name] = f"differs from {original}, to which it should be tied"
        if self._problems:
            raise misfit_error(self._list_problems())

    def _list_problems(self) -> list[str]:
        """List a few problems of each kind, because a renamed tensor is best seen as one missing and one unused."""
        names_by_problem: dict[str, list[str]] = {}
        for name, problem in self._problems.items():
            names_by_problem.setdefault(problem, []).append(name)
        lines = []
        for problem, names in names_by_problem.items():
            lines += [f"{name} {problem}" for name in sorted(names)[:_MOST_LISTED]]
            if len(names) > _MOST_LISTED:
                lines[-1] += f" and {len(names) - _MOST_LISTED} more"
        return lines


def _holds_table(shape: tuple[int, ...], rows: int, width: int) -> bool:
    """Whether a tensor has at least so many rows of this width on one axis, and a size of one on any other."""
    if shape[-1] != width:
        return False
    longest_axis = max(shape[:-1], default=0)
    others_are_one = longest_axis == np.prod(shape[:-1])
    return bool(others_are_one) and longest_axis >= rows
