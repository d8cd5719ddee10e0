"""Which files are translated, and where each result goes."""

import logging
import os
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from tonle.client.files.bundles import Messages, find_messages
from tonle.client.files.locales import localized, localized_folder
from tonle.client.files.projects import Folder, start_of
from tonle.client.files.walking import Report, walk
from tonle.documents.conversions import DOCX, conversion_for, converted_name, is_pdf
from tonle.documents.formats import format_of
from tonle.errors import BadRequest
from tonle.languages import base_code
from tonle.storage.jobs.job import result_name

log = logging.getLogger(__name__)

STDIN = Path("/dev/stdin")
# Files that their projects find by the language in their paths, and would miss or trip over under another name.
_NAMED_BY_CONVENTION = (".xml", ".strings", ".stringsdict", ".arb", ".properties", ".resx", ".yml", ".yaml")
_MOST_NAMED = 12  # files in one line of a report, before they are counted by folder. A judgement


class PlannedFile(NamedTuple):
    """A file to translate, and where its translation goes."""

    file: Path
    destination: Path | None  # None is standard output
    is_copied: bool = False  # as it is, like the pictures and code in a folder
    root: Path | None = None  # the folder of results that the destination is in
    previous: Path | None = None  # the translation that an app's folder already has
    output_format: str | None = None  # if it is not the file's own


def plan(
    paths: list[Path], output: str | None, target: str, source: str | None = None, prints_text: bool = False
) -> list[PlannedFile]:
    """List the files to translate or copy, each with its destination, and log what is left untranslated.

    Without `output`, a file goes beside its input, and a folder into one beside it. With `prints_text`, a lone text
    file goes to standard output.
    """
    planned = []
    several = len(paths) > 1
    known_source = base_code(source) if source and source != "auto" else None
    for path in paths:
        if path.is_dir():
            folder = path.resolve()
            destination = _folder_destination(folder, output, target, several)
            planned += _plan_folder(folder, destination, known_source, target)
        elif prints_text and not (output or several) and path.suffix.lower() == ".txt":
            planned.append(PlannedFile(path, None))
        else:
            planned.append(PlannedFile(path, _file_destination(path, output, target, several)))
    if all(each.is_copied for each in planned):
        raise BadRequest("There is no file of a type that can be translated.")
    _check_destinations(planned)
    return planned


def with_output_format(planned: list[PlannedFile], output_format: str) -> list[PlannedFile]:
    """Have PDFs given as Word files, if that is asked for or a result's name ends in .docx."""
    converted = []
    for each in planned:
        destination = each.destination
        applies = is_pdf(each.file.name) and not each.is_copied
        is_named_docx = applies and destination and destination.suffix.lower() == f".{DOCX}"
        wanted = output_format or (DOCX if is_named_docx else "")
        conversion = conversion_for(each.file.name, wanted) if applies or len(planned) == 1 else None
        if conversion and destination and is_pdf(destination.name):
            destination = destination.with_name(converted_name(destination.name, conversion))
        converted.append(each._replace(destination=destination, output_format=conversion))
    if converted != planned:
        _check_destinations(converted)
    return converted


def _file_destination(file: Path, output: str | None, target: str, one_of_several: bool) -> Path | None:
    if output == "-":
        return None
    if output:
        names_a_folder = one_of_several or Path(output).is_dir() or output.endswith(os.sep)
        return Path(output, file.name) if names_a_folder else Path(output)
    if is_stream(file):
        return None
    return _conventional_destination(file, target) or file.with_name(result_name(file.name, target))


def _conventional_destination(file: Path, target: str) -> Path | None:
    """Where a message file's project looks for its translation: res/values/strings.de.xml would stop a build."""
    cut = localized(file.absolute()) if file.suffix.lower() in _NAMED_BY_CONVENTION else None
    if not cut or (file.suffix.lower() == ".xml" and not _has_android_resources(file)):
        return None
    destination = cut.path_for(target)
    return Path(destination if file.is_absolute() else os.path.relpath(destination))


def _has_android_resources(file: Path) -> bool:
    return b"<resources" in start_of(file)


def _folder_destination(folder: Path, output: str | None, target: str, one_of_several: bool) -> Path:
    if not output or output == "-":
        cut = localized_folder(folder)
        is_resources = cut and (folder.suffix == ".lproj" or any(map(_has_android_resources, folder.glob("*.xml"))))
        return Path(cut.path_for(target)) if cut and is_resources else Path(f"{folder}.{base_code(target)}")
    return Path(output, folder.name) if one_of_several else Path(output)


def _plan_folder(folder: Path, destination: Path, source: str | None, target: str) -> list[PlannedFile]:
    """A whole copy of a folder in `destination`, with its prose translated and an app's messages added."""
    reports: dict[str, list[Path]] = defaultdict(list)

    def report(path: Path, heading: str) -> None:
        reports[heading].append(path)

    files = walk(folder, destination.resolve(), report)
    contents = Folder(folder, files, source)
    planned: dict[Path, PlannedFile] = {}  # by the place in the copy
    candidates = [file for file in files if format_of(file.name) and contents.may_be_messages(file)]
    for messages in find_messages(folder, candidates, source, target):
        planned |= _plan_messages(messages, folder, destination, report)
    for file in files:
        if file not in planned:
            reason = contents.why_copied(file)
            planned[file] = PlannedFile(folder / file, destination / file, is_copied=reason is not None)
            if reason:
                report(file, f"Copied untranslated, as {reason}")
    for heading, paths in reports.items():
        log.warning("%s: %s: %s", folder.name, heading, _listed(paths))
    return [planned[place]._replace(root=destination) for place in sorted(planned)]


def _plan_messages(messages: Messages, folder: Path, destination: Path, report: Report) -> dict[Path, PlannedFile]:
    """Copy each language's file, and add or complete the target's."""
    files, source, translation = messages
    planned = {file: PlannedFile(folder / file, destination / file, is_copied=True) for file in files}
    if not source:
        report(files[0], "Copied untranslated, as messages with no clear source, or translated in another file")
        return planned
    exists = translation in files
    previous = folder / translation if exists and translation != source else None
    planned[translation] = PlannedFile(folder / source, destination / translation, previous=previous)
    if translation.parent.suffix == ".lproj" and not exists:
        report(translation, "Add these to the project in Xcode")
    return planned


def _listed(paths: list[Path]) -> str:
    """The paths, or if they are many, the folders that hold them. Files are counted at the deepest level that fits."""
    depth = max(len(path.parts) for path in paths)
    while True:
        counts = Counter(path.parts[:depth] for path in paths)
        if len(counts) <= _MOST_NAMED or depth == 1:
            break
        depth -= 1
    first_paths = {path.parts[:depth]: path for path in reversed(paths)}
    names = [str(first_paths[top]) if count == 1 else f"{count} in {Path(*top)}/" for top, count in counts.items()]
    return ", ".join(names)


def _check_destinations(planned: list[PlannedFile]) -> None:
    """Refuse a plan that would overwrite an input, or write twice to one place."""
    inputs = {_identity(file) for each in planned for file in (each.file, each.previous) if file and file.is_file()}
    outputs = set()
    for each in planned:
        destination = each.destination
        identity = _identity(destination) if destination else "standard output"
        if identity in inputs:
            raise BadRequest(f"{destination} is an input, and is never overwritten. Choose another -o.")
        if identity in outputs:
            raise BadRequest(f"Two translations would go to {destination or identity}. Translate those files apart.")
        outputs.add(identity)


def _identity(path: Path) -> object:
    """A value that is equal for two names of one file."""
    if not path.exists():
        return path.resolve()
    status = path.stat()
    return status.st_dev, status.st_ino


def is_stream(path: Path) -> bool:
    return path == STDIN or not (path.is_file() or path.is_dir())
