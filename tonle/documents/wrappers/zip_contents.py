"""A ZIP's entries as the files of a folder. A path here is for rules to look at, and is never opened."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from msgspec import Struct

from tonle.documents import formats
from tonle.documents.document import Document
from tonle.documents.folders.clutter import is_litter, why_clutter
from tonle.documents.folders.plan import Report
from tonle.documents.tables.descriptions import mended
from tonle.documents.wrappers.unpacking import inner_document, unpack_once
from tonle.documents.wrappers.zip_checks import parts_of
from tonle.documents.wrappers.zip_entries import Entry
from tonle.errors import Unreadable
from tonle.warning_list import WarningList


class Task(Struct):
    """A file to translate. Entries are given by their numbers, which also name their folders on the disk."""

    source: int
    place: int  # the entry that the translation replaces, or with a `new_name`, follows
    new_name: str | None = None  # of the file that an app's folder lacks
    previous: int | None = None


class Contents:
    def __init__(self, document: Document, entries: list[Entry], folder: Path) -> None:
        """`folder` is where entries are unpacked."""
        self.document = document
        self.entries = entries
        self.folder = folder
        self.paths = [Path(*parts_of(entry.name)) for entry in entries]
        self._numbers: dict[Path, list[int]] = {}  # of the files with each name, of which extractors leave the last
        for number, (entry, path) in enumerate(zip(entries, self.paths, strict=True)):
            if path.name and not (entry.is_folder or entry.is_link):
                self._numbers.setdefault(path, []).append(number)

    def own_files(self, report: Report) -> dict[Path, list[int]]:
        """The entries with each name, other than folders, links and what a folder's translation would leave out."""

        def exists(path: Path) -> bool:
            return path.name in self._names.get(path.parent, ())

        @cache
        def why_passed_over(path: Path) -> str | None:
            """As `Folder.why_copied` gives it."""
            if not path.name:
                return None
            above = why_passed_over(path.parent)
            if above is not None:
                return above
            return "" if is_litter(path.name) else why_clutter(path, exists)

        own = {}
        for path, numbers in self._numbers.items():
            reason = why_passed_over(path)
            if reason is None:
                own[path] = numbers
            elif reason:
                report.add_copied(path, reason)
        return own

    def start_of(self, file: Path, size: int) -> bytes:
        return self.entries[self._numbers[file][-1]].start(size)

    def text_of(self, file: Path) -> str:
        if file not in self._numbers:
            return ""
        entry = self.entries[self._numbers[file][-1]]
        if entry.info.file_size > self.document.limits.max_loaded_bytes:
            return ""
        try:
            return b"".join(entry.blocks()).decode()
        except (Unreadable, UnicodeDecodeError):
            return ""

    def names_in(self, folder: Path) -> list[str]:
        return sorted(self._names.get(folder, ()))

    def substitute(self, file: Path, text: str) -> None:
        """Have this text translated in place of a file's own, which has not been unpacked yet."""
        unpack_once([text.encode()], self.folder / str(self._numbers[file][-1]))

    def mend(self, file: Path) -> None:
        """Write a dataset's description as its translation needs it. A damaged one is copied as it is."""
        number = self._numbers[file][-1]
        if self.entries[number].info.file_size > self.document.limits.max_loaded_bytes:
            return
        with suppress(Unreadable):
            if content := mended(inner_document(self.document, self._unpacked(number), file.name)):
                self.mended_path(number).write_bytes(content)

    def mended_path(self, number: int) -> Path:
        return self.folder / f"mended-{number}"

    def document_for(self, task: Task) -> Document:
        """A task's file, with the options that suit it, and no warnings yet."""
        inner = inner_document(self.document, self._unpacked(task.source), self.paths[task.source].name)
        inner.warnings = WarningList()
        if task.previous is not None:
            inner.previous = self._unpacked(task.previous)
        found = formats.format_in(formats.without_table_options(inner))
        if not (found and found.table):
            return formats.without_table_options(inner)
        if found.archive:  # a workbook, which is as likely to be a report as to be data
            return replace(inner, optional_columns=True, confidence=False)
        return inner

    def _unpacked(self, number: int) -> Path:
        return unpack_once(self.entries[number].blocks(), self.folder / str(number))

    @cached_property
    def _names(self) -> dict[Path, set[str]]:
        """What each folder holds."""
        names: dict[Path, set[str]] = defaultdict(set)
        for path in self.paths:
            while path.name and path.name not in names[path.parent]:
                names[path.parent].add(path.name)
                path = path.parent
        return names
