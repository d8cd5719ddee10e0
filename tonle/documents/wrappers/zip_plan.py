"""Which of a ZIP's entries are translated. The rules are those of a folder, and each entry is read once on trial.

An entry that failed half-way through a pass would have had its first units translated and charged for nothing.
"""

import io
from dataclasses import replace
from functools import cache
from pathlib import Path

from msgspec import Struct

from tonle.documents import formats
from tonle.documents.document import Confidences, Document
from tonle.documents.folders.clutter import is_litter, why_clutter
from tonle.documents.folders.plan import Origin, Report, plan_folder
from tonle.documents.folders.tree import Tree
from tonle.documents.io.archive import METHODS, open_zip
from tonle.documents.io.nowhere import Nowhere
from tonle.documents.wrappers import compressed
from tonle.documents.wrappers.unpacking import Allowance, OverAllowance, inner_document, unpack_once
from tonle.documents.wrappers.zip_checks import parts_of, printable, shown
from tonle.documents.wrappers.zip_entries import Entry
from tonle.errors import DiskFull, TonleError, Unreadable
from tonle.text.units.passes import recording
from tonle.warning_list import WarningList

_MOST_EXPLAINED = 10  # entries that cannot be read. The others are only listed. A judgement
_LONGEST_WARNING = 2000  # characters. A judgement: a dozen long names


class Task(Struct):
    """A file to translate. Entries are given by their numbers, which also name their folders on the disk."""

    source: int
    place: int  # the entry that the translation replaces, or with a `new_name`, follows
    new_name: str | None = None  # of the file that an app's folder lacks
    previous: int | None = None
    takes_table_options: bool = False


class Plan(Struct):
    tasks: list[Task]
    warnings: list[str]


class Contents:
    """A ZIP's entries, and the folder in which they are unpacked."""

    def __init__(self, document: Document, entries: list[Entry], folder: Path) -> None:
        self.document = document
        self.entries = entries
        self.folder = folder

    def path_of(self, number: int) -> Path:
        """An entry's place in the ZIP. It is for the rules to look at, and is never opened."""
        return Path(*parts_of(self.entries[number].name))

    def document_for(self, task: Task) -> Document:
        """A task's file, with no warnings yet."""
        inner = inner_document(self.document, self._unpacked(task.source), self.path_of(task.source).name)
        inner.warnings = WarningList()
        if task.previous is not None:
            inner.previous = self._unpacked(task.previous)
        return inner if task.takes_table_options else formats.without_table_options(inner)

    def _unpacked(self, number: int) -> Path:
        return unpack_once(self.entries[number].blocks(), self.folder / str(number))


def make_plan(contents: Contents) -> Plan:
    """Raises if too much is unpacked, or if there are files to translate and none of them can be read."""
    report = Report()
    allowance = Allowance(contents.document)
    allowance.spend(sum(entry.info.file_size for entry in contents.entries))
    tasks = []
    failures: dict[int, str] = {}  # the cause, by the entry's number
    for task in _wanted_tasks(contents, report):
        try:
            _spend_on_nested(contents.document_for(task), allowance)
            tasks.append(_tried(contents, task))
        except (OverAllowance, DiskFull):
            raise
        except TonleError as error:
            failures[task.source] = str(error)
    if failures and not tasks:
        number, cause = next(iter(failures.items()))
        name = shown(contents.entries[number].name)
        raise Unreadable(f"No file in {contents.document.name} can be translated. {name}: {cause}")

    unread = set(range(len(contents.entries))) - failures.keys() - {task.source for task in tasks}
    failures |= _find_damage(contents.entries, sorted(unread))
    warnings: list[str] = []
    for number, cause in failures.items():
        if len(warnings) < _MOST_EXPLAINED:
            warnings.append(f"{shown(contents.entries[number].name)} was copied untranslated. {cause}")
        else:
            report.add_copied(contents.path_of(number), "they cannot be read either")
    return Plan(tasks, [printable(warning[:_LONGEST_WARNING]) for warning in (*warnings, *report.lines())])


def _wanted_tasks(contents: Contents, report: Report) -> list[Task]:
    numbers = _own_files(contents, report)
    tree = Tree(list(numbers), lambda path, size: contents.entries[numbers[path][0]].start(size))
    document = contents.document
    tasks = []
    for place, origin in plan_folder(tree, document.source, document.target, report).items():
        if not origin.is_copied:
            tasks += _tasks_for(place, origin, numbers)
    return sorted(tasks, key=lambda task: task.place)


def _tasks_for(place: Path, origin: Origin, numbers: dict[Path, list[int]]) -> list[Task]:
    sources = numbers[origin.file]
    if place == origin.file:
        found = formats.format_of(place.name)
        return [Task(number, number, takes_table_options=bool(found and found.table)) for number in sources]
    source = sources[-1]  # of several with one name, extractors leave the last
    if place in numbers:
        existing = numbers[place][-1]
        return [Task(source, existing, previous=existing if origin.previous else None)]
    return [Task(source, source, new_name=place.as_posix())]


def _own_files(contents: Contents, report: Report) -> dict[Path, list[int]]:
    """The entries of each name, other than folders, links and what a folder's translation would leave out."""
    paths = [contents.path_of(number) for number in range(len(contents.entries))]
    existing = {*paths, *(path.parent for path in paths)}

    @cache
    def why_passed_over(path: Path) -> str | None:
        if not path.name:
            return None
        if (reason := why_passed_over(path.parent)) is not None:
            return reason
        return "" if is_litter(path.name) else why_clutter(path, existing.__contains__)

    numbers: dict[Path, list[int]] = {}
    for number, (entry, path) in enumerate(zip(contents.entries, paths, strict=True)):
        if entry.is_folder or entry.is_link or not path.name:
            continue
        reason = why_passed_over(path)
        if reason is None:
            numbers.setdefault(path, []).append(number)
        elif reason:
            report.add_copied(path, reason)
    return numbers


def _spend_on_nested(inner: Document, allowance: Allowance) -> None:
    """Count what an entry itself unpacks to, as a .docx or a .jsonl.gz does."""
    found = formats.check_at_a_glance(inner)
    if found.wrapper:
        allowance.spend_on(compressed.blocks(inner))
    elif found.archive:
        with open_zip(inner) as file:
            allowance.spend(sum(info.file_size for info in file.infolist()))


def _tried(contents: Contents, task: Task) -> Task:
    """Read a task's file as the first pass will, and give the task as it succeeds."""
    inner = replace(contents.document_for(task), collecting=True, confidences=Confidences())
    found = formats.check_at_a_glance(inner)
    try:
        formats.rewrite(inner, io.BufferedWriter(Nowhere()), recording(lambda unit, where: None))
    except Unreadable as error:
        is_workbook_without_columns = found.archive and inner.columns and "`columns`" in str(error)
        if not is_workbook_without_columns:
            raise
        task.takes_table_options = False
        return _tried(contents, task)
    return task


def _find_damage(entries: list[Entry], numbers: list[int]) -> dict[int, str]:
    """Those of these entries that cannot be unpacked, and why."""
    failures: dict[int, str] = {}
    for number in numbers:
        if entries[number].info.compress_type in METHODS:
            try:
                for _ in entries[number].blocks():
                    pass
            except Unreadable as error:
                failures[number] = str(error)
    return failures
