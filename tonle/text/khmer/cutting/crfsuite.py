"""Read a CRFsuite model file a block at a time, so that it is never in memory whole."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

# The layouts are those that CRFsuite writes: all little-endian, with offsets in bytes.
_HEADER = struct.Struct("<4s16x5I")  # magic, counts of labels and attributes, offsets of features and their names
_FEATURES_HEADER = struct.Struct("<8xI")  # count
_FEATURE = np.dtype([("is_transition", "<u4"), ("source", "<u4"), ("label", "<u4"), ("weight", "<f8")])
_NAMES_HEADER = struct.Struct("<16x2I")  # count, offset of the array that says where each name's record starts
_RECORD_HEADER_SIZE = 8  # An id and a length come before each name, and a NUL after it.
_BLOCK = 4096  # A judgement: this many records take under a megabyte to work on.


class ModelFile:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        header = _HEADER.unpack(self._read(0, _HEADER.size))
        magic, self._label_count, self.attribute_count, self._features_at, self._labels_at, self._attributes_at = header
        if magic != b"lCRF":
            raise ValueError("Not a CRFsuite model")

    def labels(self) -> list[str]:
        return "".join(self._names(self._labels_at)).split("\0")[1:]

    def attribute_names(self) -> Iterator[str]:
        """Yield the names in the order of their ids, many to a string, with a NUL before each."""
        return self._names(self._attributes_at)

    def weights(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return the weights by attribute and label, with a last row of zeros, and those from label to label."""
        states = np.zeros((self.attribute_count + 1, self._label_count))
        transitions = np.zeros((self._label_count, self._label_count))
        (count,) = _FEATURES_HEADER.unpack(self._read(self._features_at, _FEATURES_HEADER.size))
        for start in range(0, count, _BLOCK):
            features = np.frombuffer(self._file.read(min(_BLOCK, count - start) * _FEATURE.itemsize), _FEATURE)
            is_transition = features["is_transition"] != 0
            for table, chosen in ((states, ~is_transition), (transitions, is_transition)):
                table[features["source"][chosen], features["label"][chosen]] = features["weight"][chosen]
        return states, transitions

    def _names(self, offset: int) -> Iterator[str]:
        count, starts_at = _NAMES_HEADER.unpack(self._read(offset, _NAMES_HEADER.size))
        all_starts = np.frombuffer(self._read(offset + starts_at, 4 * count), "<u4")
        for index in range(0, count, _BLOCK):
            starts = all_starts[index : index + _BLOCK]
            first, last = int(starts[0]), int(starts[-1])
            _, last_length = struct.unpack("<2I", self._read(offset + last, _RECORD_HEADER_SIZE))
            size = last - first + _RECORD_HEADER_SIZE + last_length
            records = np.frombuffer(self._read(offset + first, size), np.uint8)
            is_name = np.ones(size, np.bool_)
            is_name[(starts - first)[:, None] + np.arange(_RECORD_HEADER_SIZE)] = False
            yield "\0" + records[is_name][:-1].tobytes().decode()

    def _read(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)
