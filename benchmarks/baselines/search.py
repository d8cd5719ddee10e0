"""Greedy and beam search in NumPy over a cached decoder, with netra-nmt's ranking and stopping rule."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

PAD, START, END = 0, 2, 3
MOST_TOKENS = 128


class Searcher(ABC):
    """The state is a list of arrays with a row for each hypothesis: first what is fixed, then the growing cache."""

    fixed: int

    @abstractmethod
    def start(self, sources: np.ndarray) -> list[Any]: ...

    @abstractmethod
    def step(self, tokens: np.ndarray, state: list[Any]) -> tuple[np.ndarray, list[Any]]: ...

    def translate(self, sources: list[list[int]], beam_size: int) -> list[list[int]]:
        padded = np.full((len(sources), max(map(len, sources))), PAD)
        for row, source in zip(padded, sources, strict=True):
            row[: len(source)] = source
        state = self.start(padded)
        return self._greedy(state, len(sources)) if beam_size == 1 else self._beam(state, len(sources), beam_size)

    def _greedy(self, state: list[Any], count: int) -> list[list[int]]:
        results: list[list[int]] = [[] for _ in range(count)]
        owners, tokens = np.arange(count), np.full(count, START)
        for _ in range(MOST_TOKENS):
            logits, state = self.step(tokens, state)
            tokens = logits.argmax(-1)
            if not (going := tokens != END).all():
                rows = np.flatnonzero(going)
                owners, tokens, state = owners[rows], tokens[rows], [array[rows] for array in state]
            if not len(owners):
                break
            for owner, token in zip(owners.tolist(), tokens.tolist(), strict=True):
                results[owner].append(token)
        return results

    def _beam(self, state: list[Any], count: int, width: int) -> list[list[int]]:
        def ranked(score: Any, length: int) -> Any:
            return score / ((5 + length) / 6) ** 0.6

        results: list[list[int]] = [[] for _ in range(count)]
        owners, best = np.arange(count), np.full(count, -np.inf)
        state = [array[owners.repeat(width)] for array in state]
        scores = np.tile(np.array([0] + [-np.inf] * (width - 1), np.float32), count)
        paths = np.full((count * width, 1), START)
        for _ in range(MOST_TOKENS):
            logits, state = self.step(paths[:, -1], state)
            logits = logits - logits.max(-1, keepdims=True)
            totals = (logits + (scores - np.log(np.exp(logits).sum(-1)))[:, None]).reshape(len(owners), -1)
            top = np.argpartition(totals, -width)[:, -width:]
            scores = np.take_along_axis(totals, top, 1).ravel()
            parents = (top // logits.shape[1] + width * np.arange(len(owners))[:, None]).ravel()
            paths = np.column_stack([paths[parents], (top % logits.shape[1]).ravel()])
            for row in np.flatnonzero(paths[:, -1] == END):
                if (score := ranked(scores[row], paths.shape[1])) > best[owner := owners[row // width]]:
                    best[owner], results[owner] = score, paths[row, 1:-1].tolist()
                scores[row] = -np.inf
            going = ranked(scores.reshape(-1, width).max(1), MOST_TOKENS + 1) > best[owners]
            if not going.any():
                break
            rows = np.flatnonzero(going.repeat(width))
            fixed = state[: self.fixed] if going.all() else [array[rows] for array in state[: self.fixed]]
            state = fixed + [array[parents[rows]] for array in state[self.fixed :]]
            owners, scores, paths = owners[going], scores[rows], paths[rows]
        return results
