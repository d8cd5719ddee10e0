"""The weights of khmercut's model, indexed by n-gram of clusters instead of by attribute name.

An attribute's name is a template's prefix and a value, as in `kcc[-1:0]:ខ្ញុំទៅ`. Each cluster in the model gets a
16-bit id, so up to four make a 64-bit key that no other n-gram has. Each n-gram has a row, which lists its
attribute under each template of its size.
"""

import re
from collections import defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tonle.text.khmer.cutting.clusters import cluster_pattern, starts_with_letter, type_of
from tonle.text.khmer.cutting.crfsuite import ModelFile

CONTEXT = 3  # A label depends on this many clusters on each side.
OUTSIDE = ""  # stands for a cluster before a text's start or after its end


class _Template(NamedTuple):
    prefix: str
    size: int  # how many clusters it reads; 0 for the type of one
    start: int  # where they start, from the one being labelled


# In khmercut's order, which is that in which the weights are added: another would round differently.
_TEMPLATES = [
    _Template("kcc:", 1, 0),
    _Template("t:", 0, 0),
    _Template("ns", 0, 0),
    _Template("kcc[-1]:", 1, -1),
    _Template("kcc[-1]t:", 0, -1),
    _Template("kcc[-1:0]:", 2, -1),
    _Template("ns-1", 0, -1),
    _Template("kcc[-2]:", 1, -2),
    _Template("kcc[-2]t:", 0, -2),
    _Template("kcc[-2:-1]:", 2, -2),
    _Template("kcc[-2:0]:", 3, -2),
    _Template("kcc[-3]:", 1, -3),
    _Template("kcc[-3]t:", 0, -3),
    _Template("kcc[-3:0]:", 4, -3),
    _Template("kcc[-3:-1]:", 3, -3),
    _Template("kcc[-3:-2]:", 2, -3),
    _Template("kcc[+1]:", 1, 1),
    _Template("kcc[+1]t:", 0, 1),
    _Template("kcc[+1:0]:", 2, 0),
    _Template("ns+1", 0, 1),
    _Template("kcc[+2]:", 1, 2),
    _Template("kcc[+2]t:", 0, 2),
    _Template("kcc[+1:+2]:", 2, 1),
    _Template("kcc[0:+2]:", 3, 0),
    _Template("ns+2", 0, 2),
    _Template("kcc[+3]:", 1, 3),
    _Template("kcc[+3]t:", 0, 3),
    _Template("kcc[+2:+3]:", 2, 2),
    _Template("kcc[+1:+3]:", 3, 1),
    _Template("kcc[0:+3]:", 4, 0),
]
_INDEXES = {template.prefix: index for index, template in enumerate(_TEMPLATES)}
# The attributes of a text's first and last cluster take the places of the neighbours that those lack.
_ENDS = {"BOS": "kcc[-1]:", "EOS": "kcc[+1]:"}

_SIZES = np.array([template.size for template in _TEMPLATES])
_STARTS = np.array([template.start + CONTEXT for template in _TEMPLATES])
_COLUMNS = np.array([np.count_nonzero(_SIZES[:index] == size) for index, size in enumerate(_SIZES)], np.int32)
_ROW_WIDTHS = np.bincount(_SIZES).astype(np.int32)
_ID_ROWS_WIDTH = int(_ROW_WIDTHS[0] + _ROW_WIDTHS[1])
_LONGEST = 4  # clusters in an n-gram
_ID = np.dtype("<u2")
_KEY = np.dtype("<u8")  # four ids, the first in the lowest bits
_KEY_MASKS = np.array([(1 << 16 * size) - 1 for size in range(_LONGEST + 1)], _KEY)  # by size
_NGRAM_MASKS = _KEY_MASKS[2:, None]
# CRFsuite reads a name only as far as its first NUL. This id fills the places of the clusters that are lost so, and
# of those that a value in the model lacks: some have fewer than their template reads.
_LOST = 0xFFFF

# In names that each follow a NUL: a prefix, a whole name such as BOS, or one cluster of a value.
_NAME_PART = re.compile(r"\0 (?: kcc\[ [^]]* \]t?: | kcc: | t: | [^\0]* ) |" + cluster_pattern(r"\0"), re.VERBOSE)
_PREFIXES = [*_INDEXES, *_ENDS]
_LONGEST_TYPE = 64  # Longer clusters count as this long. The model has weights only for far shorter types.
# A cluster of each type, both starting with a letter and not.
_EXAMPLES = [*"កា់្", *(first * length for first in "ក_" for length in range(1, _LONGEST_TYPE + 1))]


class _ClusterIds(dict[str, int]):
    """A cluster that is not in the model shares an id with all others of its type, and is not stored."""

    by_type: dict[tuple[str, bool], int]

    def __missing__(self, cluster: str) -> int:
        return self.by_type[_full_type(cluster)]


def _full_type(cluster: str) -> tuple[str, bool]:
    return type_of(cluster[:_LONGEST_TYPE]), starts_with_letter(cluster)


class Features:
    """Scores clusters for each label. It never changes once built, so threads can share it."""

    def __init__(self, model: ModelFile) -> None:
        ids, templates, keys = _read_attributes(model)
        self._ids = _ClusterIds(ids)
        types = dict.fromkeys(map(_full_type, _EXAMPLES))
        self._ids.by_type = dict(zip(types, count(max(ids.values()) + 1)))
        id_count = max(self._ids.by_type.values()) + 1

        # All rows lie in one array: for each id its type's and its own, then those of longer n-grams.
        # No cluster has the id 0, so the row at 0 is blank, and serves for n-grams that the model lacks.
        starts = np.arange(id_count, dtype=np.int32) * _ID_ROWS_WIDTH
        self._id_rows = np.stack([starts, starts + _ROW_WIDTHS[0]])
        self._keys, self._ngram_rows = _lay_out_ngrams(keys[(_SIZES > 1)[templates]], id_count * _ID_ROWS_WIDTH)
        no_attribute = model.attribute_count
        self._attributes = np.full(self._ngram_rows[-1] + _ROW_WIDTHS[-1], no_attribute, np.int32)
        self._fill_type_rows(templates, keys)
        self._fill_ngram_rows(templates, keys)
        del templates, keys  # so that the weights can have their memory
        self._weights, self.transitions = model.weights()

    def scores(self, clusters: list[str], has_nul: bool) -> NDArray[np.float64]:
        """Return each cluster's score for each label, leaving out the `CONTEXT` clusters at either end."""
        total = len(clusters)
        ids = np.array([*map(self._ids.__getitem__, clusters), 0, 0, 0], _ID)  # The zeros fill the last key.
        rows = np.empty((_LONGEST + 1, total), np.int32)  # by size of n-gram, and by where it starts
        rows[:2] = self._id_rows.take(ids[:total], axis=1)
        # Overlapping views: the key at each cluster is its id and the next three.
        longest_keys = np.ndarray(total, _KEY, ids, strides=_ID.itemsize)
        if has_nul:
            longest_keys = self._cut_at_nuls(clusters, longest_keys, rows[1])
        rows[2:] = self._find_rows(longest_keys & _NGRAM_MASKS)

        # Overlapping views again, of the rows by size, by offset from the cluster being labelled, and by that cluster.
        shape = (_LONGEST + 1, 2 * CONTEXT + 1, total - 2 * CONTEXT)
        shifted_rows = np.ndarray(shape, rows.dtype, rows, strides=(*rows.strides, rows.itemsize))
        cells = shifted_rows[_SIZES, _STARTS]
        cells += _COLUMNS[:, None]
        weights = self._weights.take(self._attributes.take(cells), axis=0)
        # Along its slowest axis NumPy adds in order, as CRFsuite does.
        scores: NDArray[np.float64] = np.add.reduce(weights, axis=0)
        return scores

    def _find_rows(self, keys: NDArray[np.uint64]) -> NDArray[np.int32]:
        places = self._keys.searchsorted(keys)
        rows = self._ngram_rows.take(places, mode="clip")
        rows[self._keys.take(places, mode="clip") != keys] = 0
        return rows

    def _cut_at_nuls(
        self, clusters: list[str], longest_keys: NDArray[np.uint64], single_rows: NDArray[np.int32]
    ) -> NDArray[np.uint64]:
        """Return the keys with each n-gram ending at its first NUL, and correct `single_rows` likewise."""
        keys = longest_keys.copy()
        ngrams = keys.view(_ID).reshape(-1, _LONGEST)
        for index, cluster in enumerate(clusters):
            kept, nul, _ = cluster.partition("\0")
            if not nul:
                continue
            single_rows[index] = self._id_rows[1, self._ids[kept]] if kept else 0
            for place in range(min(_LONGEST, index + 1)):
                ngram = ngrams[index - place]
                if ngram[place] == _LOST:
                    continue
                # An n-gram that leaves the text has no attribute, even if a NUL comes first.
                ngram[place:][ngram[place:] != self._ids[OUTSIDE]] = _LOST
                if kept:
                    ngram[place] = self._ids[kept]
        return keys

    def _fill_type_rows(self, templates: NDArray[np.uint8], keys: NDArray[np.uint64]) -> None:
        """Fill the row of each type's shared id, and copy it for the clusters of that type that the model knows."""
        table = self._attributes[: self._id_rows.shape[1] * _ID_ROWS_WIDTH].reshape(-1, _ID_ROWS_WIDTH)
        values = {cluster_id: value for value, cluster_id in self._ids.items()}
        for attribute in np.flatnonzero((_SIZES == 0)[templates]):
            template = templates[attribute]
            is_flag = _TEMPLATES[template].prefix.startswith("ns")
            for (name, is_letter), shared_id in self._ids.by_type.items():
                applies = not is_letter if is_flag else name == values[int(keys[attribute])]
                if applies:
                    table[shared_id, _COLUMNS[template]] = attribute
        known = [cluster for cluster in self._ids if cluster != OUTSIDE]
        shared_ids = [self._ids.by_type[_full_type(cluster)] for cluster in known]
        table[[self._ids[cluster] for cluster in known]] = table[shared_ids]

    def _fill_ngram_rows(self, templates: NDArray[np.uint8], keys: NDArray[np.uint64]) -> None:
        for index, template in enumerate(_TEMPLATES):
            if template.size == 0:
                continue
            attributes = np.flatnonzero(templates == index)
            attributes = attributes[keys[attributes].argsort()]  # Keys are found faster in order.
            rows = self._id_rows[1, keys[attributes]] if template.size == 1 else self._find_rows(keys[attributes])
            self._attributes[rows + _COLUMNS[index]] = attributes


def _read_attributes(model: ModelFile) -> tuple[dict[str, int], NDArray[np.uint8], NDArray[np.uint64]]:
    """Return an id for each cluster in the model, and each attribute's template and key."""
    # Prefixes take the lowest ids, which tells them from clusters.
    prefix_ids = {f"\0{prefix}": index for index, prefix in enumerate(_PREFIXES)}
    ids = defaultdict(count(len(prefix_ids)).__next__, prefix_ids)
    templates = np.empty(model.attribute_count, np.uint8)
    keys = np.empty(model.attribute_count, _KEY)
    done = 0
    for names in model.attribute_names():
        parts = _NAME_PART.findall(names)
        part_ids = np.zeros(len(parts) + _LONGEST, _ID)
        part_ids[: len(parts)] = np.fromiter(map(ids.__getitem__, parts), _ID, len(parts))
        starts = np.flatnonzero(part_ids[: len(parts)] < len(prefix_ids))
        lengths = np.diff(starts, append=len(parts)) - 1
        following = np.ndarray(len(parts) + 1, _KEY, part_ids, strides=_ID.itemsize)[starts + 1]
        lost = _KEY_MASKS[_SIZES.take(part_ids[starts], mode="clip")] & ~_KEY_MASKS[lengths]
        block = slice(done, done + len(starts))
        templates[block] = part_ids[starts]
        keys[block] = (following & _KEY_MASKS[lengths]) | lost
        done = block.stop
    for name, prefix in _ENDS.items():
        is_end = templates == _PREFIXES.index(name)
        templates[is_end] = _INDEXES[prefix]
        keys[is_end] = ids[OUTSIDE]
    return {part: part_id for part, part_id in ids.items() if part not in prefix_ids}, templates, keys


def _lay_out_ngrams(keys: NDArray[np.uint64], start: int) -> tuple[NDArray[np.uint64], NDArray[np.int32]]:
    """Sort the keys. Return the distinct ones, and where each one's row starts if the first does at `start`."""
    keys.sort()
    distinct = keys[np.append(True, keys[1:] != keys[:-1])]
    # A longer n-gram has a greater key.
    counts_by_size = np.diff(distinct.searchsorted(_KEY_MASKS, side="right"), prepend=0)
    widths = _ROW_WIDTHS.repeat(counts_by_size)
    rows = widths.cumsum(dtype=np.int32)
    rows += start - widths
    return distinct, rows
