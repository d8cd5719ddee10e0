"""Near matches: texts that differ in a few characters, whether or not their script has spaces.

Each source has a sketch, a MinHash of its runs of four characters. Two sketches agree in about the share of runs that
their texts have in common. A search compares all sketches, which NumPy does at tens of millions a second, and then
measures the best few exactly. Sketches are stored, so a change to them needs a migration of stored memories.
"""

from collections.abc import Callable, Iterable
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

_RUN = 4  # characters
_HASHES = 32  # in a sketch, of which one byte each is kept. benchmarks/memory.py measures the recall that this gives
_RECORD = np.dtype([("key", "<i8"), ("sketch", "u1", _HASHES)])
_MULTIPLIERS = np.frombuffer(b"".join(blake2b(b"%d" % n, digest_size=4).digest() for n in range(_HASHES)), "<u4") | 1
_MIXER = np.uint32(0x9E3779B1)  # any large odd number would do
_EDGE = "\0" * (_RUN - 1)  # around each text, so that even one letter has runs, and none spans two texts
_SKETCHED_TOGETHER = 256  # texts, whose arrays then stay in the processor's cache. A judgement
_COMPARED_BYTES = 1 << 20  # of sketches at a time, for the same reason


def sketch_records(keys: list[int], forms: list[str]) -> bytes:
    """The sketch of each `exact_form` after its key, as they are stored."""
    records = np.empty(len(keys), _RECORD)
    records["key"] = keys
    for start in range(0, len(forms), _SKETCHED_TOGETHER):
        end = start + _SKETCHED_TOGETHER
        records["sketch"][start:end] = _sketches(forms[start:end])
    return records.tobytes()


def _sketches(forms: list[str]) -> NDArray[np.uint8]:
    texts = [_EDGE + form.lower() for form in forms]
    starts = np.cumsum([0, *map(len, texts[:-1])])
    characters = np.frombuffer(("".join(texts) + _EDGE).encode("utf-32-le"), "<u4")
    count = len(characters) - len(_EDGE)
    runs = np.zeros(count, np.uint32)
    for offset in range(_RUN):
        runs += characters[offset : offset + count]
        runs *= _MIXER
        runs ^= runs >> 15
    lowest = np.array([np.minimum.reduceat(runs * multiplier, starts) for multiplier in _MULTIPLIERS])
    sketches: NDArray[np.uint8] = ((lowest * _MIXER) >> 24).astype(np.uint8)
    return sketches.T


def likeliest_keys(form: str, stored: Iterable[bytes], count: int) -> list[int]:
    """The keys of the `count` stored sketches that agree most with that of an `exact_form`, the best first."""
    (wanted,) = _sketches([form])
    keys = np.empty(0, np.int64)
    scores = np.empty(0, np.uint8)
    for data in _joined(stored):
        records = np.frombuffer(data, _RECORD)
        agreements = np.bitwise_count((records["sketch"] == wanted).view(np.uint64))
        new_scores = np.add.reduce(np.ascontiguousarray(agreements.T), dtype=np.uint8)
        better = new_scores > (scores[-1] if len(scores) == count else 0)
        keys = np.concatenate([keys, records["key"][better]])
        scores = np.concatenate([scores, new_scores[better]])
        best = np.argsort(_HASHES - scores, kind="stable")[:count]
        keys = keys[best]
        scores = scores[best]
    return list(dict.fromkeys(keys.tolist()))


def _joined(blocks: Iterable[bytes]) -> Iterable[bytearray]:
    """The same bytes in larger blocks, as each correction is stored in a block of its own."""
    joined = bytearray()
    for block in blocks:
        joined += block
        if len(joined) >= _COMPARED_BYTES:
            yield joined
            joined = bytearray()
    yield joined


def similarity_to(form: str) -> Callable[[str], float]:
    """A function that gives the share of characters which another `exact_form` has in the same order as this one.

    It is their longest common subsequence, by the bit-parallel method: `difflib` takes quadratic time in Python.
    """
    places: dict[str, int] = {}  # a bit for each place of a character
    for place, character in enumerate(form):
        places[character] = places.get(character, 0) | 1 << place
    all_places = (1 << len(form)) - 1

    def similarity(other: str) -> float:
        unmatched = all_places
        for character in other:
            matches = unmatched & places.get(character, 0)
            unmatched = ((unmatched + matches) | (unmatched - matches)) & all_places
        common = len(form) - unmatched.bit_count()
        return 2 * common / (len(form) + len(other))

    return similarity
