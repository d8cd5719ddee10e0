"""Which of a ZIP's entries are translated. The rules are those of a folder, and each entry is read once on trial.

An entry that failed half-way through a pass would have had its first units translated and charged for nothing.
"""

import io
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from tonle.documents import formats
from tonle.documents.document import Confidences, Document
from tonle.documents.folders.beside_shards import SPARK_PART, BesideShards
from tonle.documents.folders.plan import Origin, Report, plan_folder
from tonle.documents.folders.table_logs import refuse_logged_tables
from tonle.documents.folders.tree import Tree
from tonle.documents.io.archive import METHODS, open_zip
from tonle.documents.io.nowhere import Nowhere
from tonle.documents.wrappers import compressed
from tonle.documents.wrappers.unpacking import Allowance, OverAllowance
from tonle.documents.wrappers.zip_checks import printable, shown
from tonle.documents.wrappers.zip_contents import Contents, Task
from tonle.documents.wrappers.zip_entries import Entry
from tonle.errors import DiskFull, TonleError, Unreadable
from tonle.text.units.passes import recording

_MOST_EXPLAINED = 10  # entries that cannot be read. The others are only listed. A judgement
_LONGEST_WARNING = 2000  # characters. A judgement: a dozen long names


class Plan(Struct):
    tasks: list[Task]
    warnings: list[str]
    left_out: set[int]  # entries that would not match the translated shards


def make_plan(contents: Contents) -> Plan:
    """Raises if too much is unpacked, or if there are files to translate and none of them can be read."""
    report = Report()
    allowance = Allowance(contents.document)
    allowance.spend(sum(entry.info.file_size for entry in contents.entries))
    tasks = []
    failures: dict[int, str] = {}  # the cause, by the entry's number
    numbers = contents.own_files(report)
    planned = _plan_files(contents, numbers, report)
    left_out = _arrange_datasets(contents, planned, numbers, report)
    for task in _wanted_tasks(contents, planned, numbers):
        try:
            inner = contents.document_for(task)
            _spend_on_nested(inner, allowance)
            _try(inner)
            tasks.append(task)
        except (OverAllowance, DiskFull):
            raise
        except TonleError as error:
            failures[task.source] = str(error)
        except MemoryError:
            failures[task.source] = "It needs more than the limit of memory. Split it."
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
            report.add_copied(contents.paths[number], "they cannot be read either")
    return Plan(tasks, [printable(warning[:_LONGEST_WARNING]) for warning in (*warnings, *report.lines())], left_out)


def _plan_files(contents: Contents, numbers: dict[Path, list[int]], report: Report) -> dict[Path, Origin]:
    document = contents.document
    planned = plan_folder(Tree(list(numbers), contents.start_of), document.source, document.target, report)
    translated = [origin.file for origin in planned.values() if not origin.is_copied]
    refuse_logged_tables(numbers, translated, Path(document.name))
    return planned


def _arrange_datasets(
    contents: Contents, planned: dict[Path, Origin], numbers: dict[Path, list[int]], report: Report
) -> set[int]:
    """Take what describes shards out of the plan and mend it, and give the entries that would be stale beside them."""
    shards = [origin.file for origin in planned.values() if not origin.is_copied and _is_shard(origin.file)]
    beside = BesideShards(shards, numbers.__contains__, contents.start_of)
    left_out: set[int] = set()
    for file in numbers:
        if beside.stale_kind(file, file):
            report.add(file, "Left out, as they would not match the translated shards")
            left_out.update(numbers[file])
            del planned[file]
        elif beside.is_description(file):
            contents.mend(file)
            del planned[file]
    return left_out


def _is_shard(file: Path) -> bool:
    found = formats.format_of(file.name)
    return bool(found and found.is_shard) or bool(SPARK_PART.fullmatch(file.name))


def _wanted_tasks(contents: Contents, planned: dict[Path, Origin], numbers: dict[Path, list[int]]) -> list[Task]:
    _add_anchors(contents, planned)
    tasks = []
    for place, origin in planned.items():
        if not origin.is_copied:
            tasks += _tasks_for(place, origin, numbers)
    return sorted(tasks, key=lambda task: task.place)


def _add_anchors(contents: Contents, planned: dict[Path, Origin]) -> None:
    """Give Markdown pages the ids that keep the links between them working."""
    pages = [origin for place, origin in planned.items() if place.suffix.lower() in formats.MARKDOWN]
    translated = [page.file for page in pages if not page.is_copied]
    if translated:
        from tonle.documents.folders.pages import with_anchors  # it imports the Markdown parser

        for page, text in with_anchors(contents, translated, [page.file for page in pages if page.is_copied]):
            contents.substitute(page, text)


def _tasks_for(place: Path, origin: Origin, numbers: dict[Path, list[int]]) -> list[Task]:
    sources = numbers[origin.file]
    if place == origin.file:
        return [Task(number, number) for number in sources]
    source = sources[-1]  # of several with one name, extractors leave the last
    if place in numbers:
        existing = numbers[place][-1]
        return [Task(source, existing, previous=existing if origin.previous else None)]
    return [Task(source, source, new_name=place.as_posix())]


def _spend_on_nested(inner: Document, allowance: Allowance) -> None:
    """Count what an entry itself unpacks to, as a .docx or a .jsonl.gz does."""
    found = formats.check_at_a_glance(inner)
    if found.wrapper:
        allowance.spend_on(compressed.blocks(inner))
    elif found.archive:
        with open_zip(inner) as file:
            allowance.spend(sum(info.file_size for info in file.infolist()))


def _try(inner: Document) -> None:
    """Read a file as the first pass will, and raise what that would."""
    trial = replace(inner, collecting=True, confidences=Confidences())
    formats.rewrite(trial, io.BufferedWriter(Nowhere()), recording(lambda unit, where: None))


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
