"""Keeps the ids of tracked changes unique, when a run whose formatting was changed is written as several."""

import re
from collections.abc import Iterator
from itertools import count

from tonle.documents.io.archive import Archive
from tonle.documents.io.elements import Element, qualified

_ID = re.compile(rb""":id\s*=\s*["']0*(\d{1,10})["']""")


class RevisionIds:
    """Gives out ids that none of `parts` uses. Changes, comments and bookmarks share one series across a document."""

    def __init__(self, archive: Archive, parts: list[str]) -> None:
        self._unused = _unused_ids(archive, parts)

    def renumber_copies(self, paragraph: Element) -> None:
        """Give a new id to each change of formatting that has the id of one before it."""
        seen = set()
        for change in paragraph.iter("{*}rPrChange"):
            attribute = qualified(change, "id")
            if change.get(attribute) in seen:
                change.set(attribute, next(self._unused))
            seen.add(change.get(attribute))


def _unused_ids(archive: Archive, parts: list[str]) -> Iterator[str]:
    """The parts are read when the first id is asked for, which for most documents is never."""
    used: set[int] = set()
    for part in parts:
        used.update(map(int, _ID.findall(b"".join(archive.blocks(part)))))
    for number in count():
        if number not in used:
            yield str(number)
