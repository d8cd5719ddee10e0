"""Which files are translated, and where each result goes."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from tonle.documents.formats import format_of
from tonle.errors import BadRequest
from tonle.languages import base_code
from tonle.storage.jobs.job import result_name

STDIN = Path("/dev/stdin")
# Hidden files, and the lock files that Microsoft Office puts beside an open document.
_IGNORED_PREFIXES = (".", "~$")


class PlannedFile(NamedTuple):
    """A file to translate, and where its translation goes."""

    file: Path
    destination: Path | None  # None is standard output
    is_copied: bool = False  # as it is, like the pictures and code in a folder
    root: Path | None = None  # the folder of results that the destination is in


def plan(paths: list[Path], output: str | None, target: str) -> list[PlannedFile]:
    """List the files to translate, each with its destination.

    Without `output`, one text file goes to standard output, other files beside their input, and a folder into one
    beside it.
    """
    planned = []
    several = len(paths) > 1
    for path in paths:
        if path.is_dir():
            folder = path.resolve()
            planned += _plan_folder(folder, _folder_destination(folder, output, target, several))
        else:
            planned.append(PlannedFile(path, _file_destination(path, output, target, several)))
    if not planned:
        raise BadRequest("There is no file of a type that can be translated.")
    _check_destinations(planned)
    return planned


def _file_destination(file: Path, output: str | None, target: str, one_of_several: bool) -> Path | None:
    if output == "-":
        return None
    if output:
        names_a_folder = one_of_several or Path(output).is_dir() or output.endswith(os.sep)
        return Path(output, file.name) if names_a_folder else Path(output)
    is_lone_text = not one_of_several and file.suffix.lower() == ".txt"
    if is_lone_text or is_stream(file):
        return None
    return file.with_name(result_name(file.name, target))


def _folder_destination(folder: Path, output: str | None, target: str, one_of_several: bool) -> Path:
    if not output or output == "-":
        return Path(f"{folder}.{base_code(target)}")
    return Path(output, folder.name) if one_of_several else Path(output)


def _plan_folder(folder: Path, destination: Path) -> list[PlannedFile]:
    """The files anywhere in a folder that can be translated, each going to the same place in `destination`."""
    planned = []
    results = destination.resolve()
    for file in sorted(folder.rglob("*")):
        relative = file.relative_to(folder)
        is_earlier_result = results != folder and file.is_relative_to(results)
        is_ignored = any(part.startswith(_IGNORED_PREFIXES) for part in relative.parts)
        if not file.is_file() or is_earlier_result or is_ignored:
            continue
        if format_of(file.name):
            planned.append(PlannedFile(file, destination / relative, root=destination))
        else:
            print(f"Skipped {file}: its type cannot be translated.", file=sys.stderr)
    return planned


def _check_destinations(planned: list[PlannedFile]) -> None:
    """Refuse a plan that would overwrite an input, or write twice to one place."""
    inputs = {_identity(each.file) for each in planned if each.file.is_file()}
    outputs = set()
    for destination in (each.destination for each in planned):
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
