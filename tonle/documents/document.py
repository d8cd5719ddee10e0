"""What a format is given.

A format is a module with `rewrite(document, out, translate)`, which reads the file and writes it to `out` with each
unit passed through `translate`. It is called twice: first to collect the units, with `translate` changing nothing and
`out` keeping nothing, and then with their translations. So it must give the same units in the same order each time.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tonle.settings import DocumentLimits
from tonle.warning_list import WarningCode, WarningList


@dataclass
class Confidences:
    """How sure a format is of the text that it gives, and how sure the translations are that it gets. From 0 to 1."""

    reading: float = 1.0  # a format that reads by OCR sets it before it gives a unit. It bounds that unit's confidence
    _weakest: float = 1.0
    _by_people: set[bool] = field(default_factory=set)

    def note(self, confidence: float, is_by_people: bool = False) -> None:
        self._weakest = min(self._weakest, confidence)
        self._by_people.add(is_by_people)

    def take_by_people(self) -> bool:
        """Whether people wrote or approved all the translations that the format has got since it last asked."""
        by_people = self._by_people == {True}
        self._by_people.clear()
        return by_people

    def take_weakest(self) -> float:
        """The lowest confidence of the translations that the format has got since it last asked."""
        weakest = self._weakest
        self._weakest = 1.0
        return weakest

    def start_file(self) -> None:
        """Forget the file before, which in a ZIP has no bearing on the next."""
        self.reading = 1.0
        self.take_weakest()
        self.take_by_people()


@dataclass
class Document:
    path: Path
    name: str  # the user's name for the file
    target: str
    source: str | None = None  # None until it is known
    columns: list[str] = field(default_factory=list)  # of a table, as the user asks for them
    beside: bool = False  # whether a table's translations go in new columns
    optional_columns: bool = False  # whether the table may lack some of `columns`, as one shard of a dataset may
    confidence: bool = False  # whether a table gets a column with each row's confidence
    previous: Path | None = None  # the existing translation of a message file
    encoding: str | None = None  # as the user states it, for a file that is not UTF-8 and has no byte order mark
    output_format: str | None = None  # "docx", for a PDF that is to come back as that
    progress: Path | None = None  # a folder that outlasts the attempt, for what is costly to find again
    is_previous: bool = False  # whether this is another document's previous translation
    scratch: Path | None = None  # a folder that lasts for both calls, and is removed even after a kill
    limits: DocumentLimits = field(default_factory=DocumentLimits)
    collecting: bool = False  # the first call, in which a format may skip the work of writing
    warnings: WarningList = field(default_factory=WarningList)
    chosen_columns: list[str] = field(default_factory=list)  # those that the format translates, to tell the user
    sampled_values: dict[str, int] = field(default_factory=dict)  # how many, for each of a table's columns
    column_examples: dict[str, list[str]] | None = None  # for a preview: some values of each column, by its name
    confidences: Confidences = field(default_factory=Confidences)
    carried: list[Any] = field(default_factory=list)  # what a format leaves in the first call, to spare the second

    def warn(self, warning: str, code: WarningCode = "part_not_translated") -> None:
        """Tell the user something, such as text that was left. A warning that is repeated is given once."""
        if warning not in self.warnings:
            self.warnings.add(warning, code)
