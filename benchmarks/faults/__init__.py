"""Faults made on purpose, in processes that the suite starts on loopback: `python -m benchmarks.faults`."""

from typing import NamedTuple


class Check(NamedTuple):
    name: str
    measured: str
    passed: bool
