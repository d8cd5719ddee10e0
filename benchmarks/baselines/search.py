"""Greedy and beam search in NumPy over a cached decoder, with netra-nmt's ranking and stopping rule."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

# Netra's token ids, and netra-nmt's limit on a translation.
PAD = 0
UNKNOWN = 1
START = 2
END = 3
MOST_TOKENS = 128


class Searcher(ABC):
    """The state is a list of arrays with a row for each hypothesis: first what is fixed, then the growing cache."""

    fixed: int  # how many of the arrays are fixed

    @abstractmethod
    def start(self, sources: np.ndarray) -> list[Any]:
        """Encode the sources, and give the first state."""

    @abstractmethod
    def step(self, tokens: np.ndarray, state: list[Any]) -> tuple[np.ndarray, list[Any]]:
        """Take each hypothesis's last token, and give the logits of its next one and the new state."""

    def translate(self, sources: list[list[int]], beam_size: int) -> list[list[int]]:
        padded = np.full((len(sources), max(map(len, sources))), PAD)
        for row, source in zip(padded, sources, strict=True):
            row[: len(source)] = source
        state = self.start(padded)
        if beam_size == 1:
            return self._greedy(state, len(sources))
        return self._beam(state, len(sources), beam_size)

    def _greedy(self, state: list[Any], count: int) -> list[list[int]]:
        results: list[list[int]] = [[] for _ in range(count)]
        sentences = np.arange(count)  # those that have not ended
        tokens = np.full(count, START)
        for _ in range(MOST_TOKENS):
            logits, state = self.step(tokens, state)
            tokens = logits.argmax(-1)
            going = tokens != END
            if not going.any():
                break
            if not going.all():
                rows = np.flatnonzero(going)
                sentences = sentences[rows]
                tokens = tokens[rows]
                state = _select(state, rows)
            for sentence, token in zip(sentences.tolist(), tokens.tolist(), strict=True):
                results[sentence].append(token)
        return results

    def _beam(self, state: list[Any], count: int, width: int) -> list[list[int]]:
        results: list[list[int]] = [[] for _ in range(count)]
        best_ranks = np.full(count, -np.inf)
        sentences = np.arange(count)  # those still searched, each with `width` rows
        state = _select(state, sentences.repeat(width))
        scores = np.full(count * width, -np.inf, np.float32)
        scores[::width] = 0  # a sentence's rows start alike, so only its first counts
        paths = np.full((count * width, 1), START)
        for _ in range(MOST_TOKENS):
            logits, state = self.step(paths[:, -1], state)
            parents, tokens, scores = _best_continuations(logits, scores, width)
            paths = np.column_stack([paths[parents], tokens])
            for row in np.flatnonzero(tokens == END):
                sentence = sentences[row // width]
                rank = _rank(scores[row], paths.shape[1])
                if rank > best_ranks[sentence]:
                    best_ranks[sentence] = rank
                    results[sentence] = paths[row, 1:-1].tolist()
                scores[row] = -np.inf

            best_possible = _rank(scores.reshape(-1, width).max(1), MOST_TOKENS + 1)
            going = best_possible > best_ranks[sentences]
            if not going.any():
                break
            rows = np.flatnonzero(going.repeat(width))
            fixed = state[: self.fixed]
            if not going.all():
                fixed = _select(fixed, rows)
            state = fixed + _select(state[self.fixed :], parents[rows])
            sentences = sentences[going]
            scores = scores[rows]
            paths = paths[rows]
        return results


def _select(arrays: list[Any], rows: np.ndarray) -> list[Any]:
    return [array[rows] for array in arrays]


def _rank(score: Any, length: int) -> Any:
    """A score with netra-nmt's length penalty."""
    return score / ((5 + length) / 6) ** 0.6


def _best_continuations(
    logits: np.ndarray, scores: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each sentence's `width` best next steps: the rows that they continue, their tokens, and their scores."""
    rows, vocabulary_size = logits.shape
    logits = logits - logits.max(-1, keepdims=True)
    log_sums = np.log(np.exp(logits).sum(-1))
    totals = logits + (scores - log_sums)[:, None]
    by_sentence = totals.reshape(rows // width, -1)
    best = np.argpartition(by_sentence, -width)[:, -width:]
    first_rows = np.arange(0, rows, width)[:, None]
    parents = first_rows + best // vocabulary_size
    tokens = best % vocabulary_size
    return parents.ravel(), tokens.ravel(), np.take_along_axis(by_sentence, best, 1).ravel()
