"""A ZIP of files, which is translated as a folder is. What is not translated is copied as it is stored."""

from collections import defaultdict
from pathlib import Path
from typing import BinaryIO

from msgspec import msgpack

from tonle.documents import formats
from tonle.documents.document import Document
from tonle.documents.io.archive import open_zip
from tonle.documents.wrappers.unpacking import scratch_folder
from tonle.documents.wrappers.zip_checks import checked_entries, printable, shown
from tonle.documents.wrappers.zip_contents import Contents, Task
from tonle.documents.wrappers.zip_entries import new_zip
from tonle.documents.wrappers.zip_plan import Plan, make_plan
from tonle.text.units.unit import Translate

_MOST_LISTED_COLUMNS = 1000  # of all the tables together. A judgement: it keeps the job's description small


def check(document: Document) -> None:
    """Refuse a ZIP for what its directory says."""
    with open_zip(document) as file:
        checked_entries(document, file)


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_zip(document) as file, scratch_folder(document) as folder:
        contents = Contents(document, checked_entries(document, file), folder)
        plan = _plan_once(contents)
        for warning in plan.warnings:
            document.warn(warning)
        if document.collecting:
            for task in plan.tasks:
                _translate(contents, task, out, translate)
            return

        tasks: dict[int, list[Task]] = defaultdict(list)
        for task in plan.tasks:
            tasks[task.place].append(task)
        with new_zip(out, like=file) as result:
            for number, entry in enumerate(contents.entries):
                if contents.mended_path(number).exists():
                    entry.write_to(result, contents.mended_path(number))
                elif number not in plan.left_out and all(task.new_name for task in tasks[number]):
                    entry.copy_to(result)
                for task in tasks[number]:
                    entry.write_to(result, _translated(contents, task, translate), task.new_name)


def _plan_once(contents: Contents) -> Plan:
    saved = contents.folder / "plan"
    if not saved.exists():
        saved.write_bytes(msgpack.encode(make_plan(contents)))
    return msgpack.decode(saved.read_bytes(), type=Plan)


def _translated(contents: Contents, task: Task, translate: Translate) -> Path:
    """The file with a task's translation, which the next task's replaces."""
    path = contents.folder / "translation"
    with path.open("wb") as out:
        _translate(contents, task, out, translate)
    return path


def _translate(contents: Contents, task: Task, out: BinaryIO, translate: Translate) -> None:
    """Translate one file, with its name in each place and warning."""
    document = contents.document
    name = shown(contents.entries[task.source].name)
    inner = contents.document_for(task)
    document.confidences.start_file()
    formats.rewrite(inner, out, lambda unit, where: translate(unit, f"{name}, {where}" if where else name))
    for warning, code in zip(inner.warnings, inner.warnings.codes, strict=True):
        is_of_whole_job = code in ("nothing_translated", "more_warnings")
        document.warn(printable(f"{name}: {warning}"), "part_not_translated" if is_of_whole_job else code)
    columns = dict.fromkeys([*document.chosen_columns, *inner.chosen_columns])
    document.chosen_columns = list(columns)[:_MOST_LISTED_COLUMNS]
