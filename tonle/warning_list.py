"""The codes of warnings, and a list of them that cannot grow with the size of a file."""

from collections.abc import Iterable
from typing import Literal, TypeVar

Code = TypeVar("Code", bound=str)

# Programs act on these, so one is never renamed. docs/api.md says what each means.
WarningCode = Literal[
    "invented",
    "wrong_language",
    "copied",
    "broken_output",
    "changed_number",
    "lost_protected_text",
    "too_long",
    "already_in_target",
    "unsupported_language",
    "pivoted",
    "part_not_translated",
    "nothing_translated",
    "check_file",
    "read_by_ocr",
    "more_warnings",
    "other",
]

# A judgement, not a measurement: nobody reads more, and a reply stays a few kilobytes.
MOST_WARNINGS = 50


def codes_for(warnings: list[str], stored: list[Code]) -> list[Code | Literal["other"]]:
    """The codes of stored warnings. Those that release 0.1.0 stored have none."""
    return list(stored) or ["other" for _ in warnings]


class WarningList(list[str]):
    """The first `limit` warnings, and then one line about the rest. In `summary`, {count} is their number."""

    def __init__(
        self, warnings: Iterable[str] = (), *, limit: int = MOST_WARNINGS, summary: str = "There are more warnings."
    ) -> None:
        super().__init__()
        self.codes: list[WarningCode] = []  # one for each warning
        self._limit = limit
        self._summary = summary
        self._omitted = 0
        for warning in warnings:
            self.add(warning)

    def add(self, warning: str, code: WarningCode = "other") -> None:
        if len(self) < self._limit:
            self.append(warning)
            self.codes.append(code)
        else:
            self.omit(1)

    def omit(self, count: int) -> None:
        """Count warnings that a full list has no room for, which spares wording them."""
        if count:
            self._omitted += count
            self[self._limit :] = [self._summary.format(count=self._omitted)]
            self.codes[self._limit :] = ["more_warnings"]
