"""Label each cluster as starting a word or not, by the best path through khmercut's two-label model."""

import threading
from collections.abc import Iterator
from itertools import chain, islice

import khmercut

from tonle.text.khmer.cutting.clusters import CLUSTER
from tonle.text.khmer.cutting.crfsuite import ModelFile
from tonle.text.khmer.cutting.features import CONTEXT, OUTSIDE, Features

_LABELS = ["1", "0"]  # "Starts a word" comes first, and so wins a tie.
_PADDING = [OUTSIDE] * CONTEXT
_BLOCK = 1024  # A judgement: scoring this many clusters at once takes under a megabyte.


class Cutter:
    def __init__(self) -> None:
        with open(khmercut.model_path, "rb") as file:
            model = ModelFile(file)
            if model.labels() != _LABELS:
                raise ValueError("khmercut's model has unexpected labels")
            self._features = Features(model)
        self._transitions: list[float] = self._features.transitions.ravel().tolist()

    def cut(self, texts: list[str]) -> list[list[str]]:
        """Return the words of each text. Texts are scored together, but none affects another."""
        clusters_by_text = [CLUSTER.findall(text) for text in texts]
        padded = _PADDING.copy()
        for clusters in clusters_by_text:
            padded += clusters
            padded += _PADDING
        has_nul = any("\0" in text for text in texts)
        scores = chain.from_iterable(self._score_blocks(padded, has_nul))
        words_by_text = []
        for clusters in clusters_by_text:
            words_by_text.append(self._best_words(clusters, scores) if clusters else [])
            list(islice(scores, CONTEXT))  # those of the padding
        return words_by_text

    def _score_blocks(self, padded: list[str], has_nul: bool) -> Iterator[Iterator[tuple[float, float]]]:
        for start in range(0, len(padded) - 2 * CONTEXT, _BLOCK):
            scores = self._features.scores(padded[start : start + _BLOCK + 2 * CONTEXT], has_nul)
            start_scores, inside_scores = scores.T.tolist()
            yield zip(start_scores, inside_scores, strict=True)

    def _best_words(self, clusters: list[str], scores: Iterator[tuple[float, float]]) -> list[str]:
        """Run Viterbi's algorithm on the next scores, with CRFsuite's sums and comparisons so that ties fall alike."""
        start_to_start, start_to_inside, inside_to_start, inside_to_inside = self._transitions
        # The best paths so far in which the last cluster starts a word, and in which it is inside one.
        best_start, best_inside = next(scores)
        # For each cluster: whether the one before starts a word, if this one is inside a word and if it starts one.
        before_inside = [True]
        before_start = [True]
        for start_score, inside_score in islice(scores, len(clusters) - 1):
            start_after_start = best_start + start_to_start
            start_after_inside = best_inside + inside_to_start
            inside_after_start = best_start + start_to_inside
            inside_after_inside = best_inside + inside_to_inside
            if start_after_start >= start_after_inside:
                best_start = start_after_start + start_score
                before_start.append(True)
            else:
                best_start = start_after_inside + start_score
                before_start.append(False)
            if inside_after_start >= inside_after_inside:
                best_inside = inside_after_start + inside_score
                before_inside.append(True)
            else:
                best_inside = inside_after_inside + inside_score
                before_inside.append(False)

        words = []
        end = len(clusters)
        starts_word = best_start >= best_inside
        for index in range(end - 1, 0, -1):
            if starts_word:
                words.append("".join(clusters[index:end]))
                end = index
                starts_word = before_start[index]
            else:
                starts_word = before_inside[index]
        words.append("".join(clusters[:end]))
        words.reverse()
        return words


_cutter: Cutter | None = None
_loading = threading.Lock()


def shared_cutter() -> Cutter:
    """Return the process's cutter. Threads wait for one another only while it is first built."""
    global _cutter
    if _cutter is None:
        with _loading:
            if _cutter is None:
                _cutter = Cutter()
    return _cutter
