"""One stored memory. Its calls block, are safe from any thread, and see what any process has last written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgspec

from tonle.errors import NotFound
from tonle.memory.entry import Entry
from tonle.memory.files.pairs import LONGEST_TEXT
from tonle.memory.keys import Keys, exact_form, plain_text
from tonle.storage.memories.room import check_room
from tonle.storage.memories.tables import Row, Tables, decode_entry, explained, new_row, transaction
from tonle.tasks import checkpoint, interruptible

# These are judgements.
_MOST_LOOSE_MATCHES = 8  # among which one is likely to have numbers that can be replaced
_KEYS_AT_A_TIME = 2000  # in one transaction, which corrections wait for
_ROWS_AT_A_TIME = 1000  # of an export
_SEARCHED_AT_A_TIME = 20_000  # rows
_MOST_CANDIDATES = 200  # for a near match, which are measured exactly
_MEASURED_CHARACTERS = 100_000  # and fewer for a long text
_LEAST_SIMILARITY = 0.6  # unrelated English sentences have up to about half of their letters in the same order

_ENTRY_ID = re.compile("[0-9a-f]{16}")
_LAST_NUMBER = 2**63 - 1


class Page(NamedTuple):
    entries: dict[str, Entry]  # by id, the newest first
    next: int | None  # the `before` of the next page, if there may be one


@dataclass(frozen=True)
class Memory:
    folder: Path
    id: str
    source: str  # base codes
    target: str

    def find(self, keys: list[Keys]) -> list[list[Entry]]:
        """For each: the entry with that exact key, or else a few with that loose key, the newest first."""
        found = []
        for start in range(0, len(keys), _KEYS_AT_A_TIME):
            checkpoint()
            with transaction(self.folder) as tables:
                found += _find(tables, keys[start : start + _KEYS_AT_A_TIME])
        return found

    def save(self, entries: list[Entry]) -> None:
        """Store a few entries durably, in place of any with the same sources."""
        rows = [new_row(entry) for entry in entries]
        check_room(self.folder.parent)
        with transaction(self.folder, "IMMEDIATE") as tables:
            tables.put(rows)

    def near(self, text: str, limit: int) -> list[tuple[Entry, float]]:
        """The entries whose sources are most like a `plain_text`, the best first, each with a similarity up to 1."""
        from tonle.memory.near import likeliest_keys, similarity_to  # NumPy is slow to import

        form = exact_form(text)
        if not 0 < len(form) <= LONGEST_TEXT:
            return []
        count = min(_MOST_CANDIDATES, _MEASURED_CHARACTERS // len(form))
        with transaction(self.folder) as tables:
            recent = list(tables.sketches("main"))
            tables.connection.commit()  # the base needs no lock, so corrections need not wait for the search
            keys = likeliest_keys(form, chain(recent, tables.sketches("base")), count)
        with transaction(self.folder) as tables:
            rows = sorted(tables.by_exact_key(keys).values(), reverse=True)
            entries = [decode_entry(row.entry) for row in rows]
        similarity = similarity_to(form)
        matches = [(entry, similarity(exact_form(plain_text(entry.source)))) for entry in interruptible(entries)]
        matches.sort(key=lambda match: match[1], reverse=True)
        return [(entry, score) for entry, score in matches[:limit] if score >= _LEAST_SIMILARITY]

    def page(self, limit: int, before: int | None = None, search: str = "") -> Page:
        """The newest entries that were written `before` a page's end, and have the words of `search` on a side."""
        entries: dict[str, Entry] = {}
        wanted = search.lower()
        with explained(self.folder):
            for row in self._newest_rows(before or _LAST_NUMBER, _like_pattern(search), limit + 1):
                entry = decode_entry(row.entry)
                if wanted in plain_text(entry.source).lower() or wanted in plain_text(entry.target).lower():
                    if len(entries) == limit:
                        return Page(entries, row.number + 1)
                    entries[row.exact.to_bytes(8, signed=True).hex()] = entry
        return Page(entries, None)

    def _newest_rows(self, before: int, pattern: str, batch: int) -> Iterator[Row]:
        """The rows whose JSON is LIKE a pattern. Each transaction searches only so many, to let writers in."""
        condition = "number >= :first AND number < :before AND entry LIKE :pattern"
        while before:
            checkpoint()
            with transaction(self.folder) as tables:
                first = tables.number_below(before, _SEARCHED_AT_A_TIME)
                rows = tables.select(condition, "DESC", batch, first=first, before=before, pattern=pattern)
            yield from rows
            before = rows[-1].number if len(rows) == batch else first

    def batches(self) -> Iterator[list[Entry]]:
        """All entries, the oldest first. One that is replaced meanwhile may come a second time, as it then is."""
        after = 0
        while True:
            with transaction(self.folder) as tables:
                rows = tables.select("number > :after", "ASC", _ROWS_AT_A_TIME, after=after)
                entries = [decode_entry(row.entry) for row in rows]
            if not rows:
                return
            yield entries
            after = rows[-1].number

    def remove(self, entry_id: str) -> None:
        """Delete an entry, by the id that a page gave it."""
        with transaction(self.folder, "IMMEDIATE") as tables:
            keys = [int.from_bytes(bytes.fromhex(entry_id), signed=True)] if _ENTRY_ID.fullmatch(entry_id) else []
            if not tables.by_exact_key(keys):
                raise NotFound(
                    f"Memory {self.id} has no entry {entry_id[:64]!r}. GET /v1/memories/{self.id}/entries lists them."
                )
            tables.hide(keys[0])


def _find(tables: Tables, keys: list[Keys]) -> list[list[Entry]]:
    # Texts with one exact key have one loose key too, so one look is enough for a miss.
    known = tables.known_loose_keys([key.loose for key in keys])
    if not known:
        return [[] for _ in keys]
    exact_rows = tables.by_exact_key([key.exact for key in keys if key.loose in known])
    loose_matches = {}
    for loose in known & {key.loose for key in keys if key.exact not in exact_rows}:
        rows = tables.select("loose = :loose", "DESC", _MOST_LOOSE_MATCHES, loose=loose)
        loose_matches[loose] = [decode_entry(row.entry) for row in rows]
    return [
        [decode_entry(exact_rows[key.exact].entry)] if key.exact in exact_rows else loose_matches.get(key.loose, [])
        for key in keys
    ]


def _like_pattern(search: str) -> str:
    """A pattern for the JSON of any entry that may have these words, which a tag may part.

    LIKE ignores the case of ASCII alone, so any other letter that has one is left open.
    """
    written = msgspec.json.encode(search).decode()[1:-1]
    characters = ["_" if not each.isascii() and each.lower() != each.upper() else each for each in written]
    return "%{}%".format("%".join(re.findall(r"\w+|\S", "".join(characters))))
