"""What the Python API returns. Codes and origins are plain strings, since a newer server may have more of them."""

from collections import Counter
from pathlib import Path
from typing import Literal

from msgspec import Struct

_OUTCOMES = {
    "translated": "translated",
    "unchanged": "passed over, as an earlier run has translated them",
    "kept": "passed over, as their results have been edited",
    "copied": "copied as they are",
}


class Segment(Struct, frozen=True):
    """One sentence of a translation."""

    source: str
    text: str
    confidence: float
    origin: str
    warnings: list[str]
    warning_codes: list[str]


class Translation(Struct, frozen=True):
    """A text's translation, which is also what `str` gives."""

    text: str
    source: str  # the language
    model: str
    confidence: float | None = None  # from 0 to 1. A server of release 0.1.0 gives none
    warnings: list[str] = []
    warning_codes: list[str] = []
    alternatives: list[str] | None = None
    segments: list[Segment] | None = None
    via: str | None = None

    def __str__(self) -> str:
        return self.text


class Glossary(Struct, frozen=True):
    """A glossary that the server has stored."""

    id: str
    name: str
    source: str | None
    target: str | None
    size: int
    warnings: list[str]


class FileResult(Struct, kw_only=True):
    """What became of a file."""

    file: Path | str  # a string is a URL
    path: Path | str | None  # of the result. None is standard output
    # unchanged: an earlier run has translated it. kept: a person has edited the result
    status: Literal["translated", "unchanged", "copied", "kept", "failed"]
    error: Exception | None = None
    source: str | None = None  # the language
    sentences: int = 0
    doubtful: int = 0  # sentences with a confidence under 0.5
    columns: list[str] = []
    warnings: list[str] = []
    warning_codes: list[str] = []  # one for each warning
    previous: Path | str | None = None  # the earlier translation that was kept, for a message file
    retranslated: int = 0  # of its strings, because their source had changed


class FileResults(list[FileResult]):
    """What became of each file of a run."""

    @property
    def failed(self) -> list[FileResult]:
        return [result for result in self if result.error]

    @property
    def summary(self) -> str:
        """How many files had each outcome, and a line for each that failed."""
        counts: Counter[str] = Counter(result.status for result in self)
        lines = [f"Files {outcome}: {counts[status]}." for status, outcome in _OUTCOMES.items() if counts[status]]
        if warned := sum(bool(result.warnings) for result in self):
            lines.append(f"Files with warnings: {warned}.")
        if failed := self.failed:
            lines.append(f"Files that failed: {len(failed)}.")
            lines += [f"  {result.file}: {result.error}" for result in failed]
        return "\n".join(lines)
