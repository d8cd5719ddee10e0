"""Which files are translated, and where each result goes."""

import logging
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tonle.client.files.receipts import Receipt
from tonle.client.files.result_names import check_folder_name
from tonle.client.files.walking import walk
from tonle.documents.conversions import DOCX, conversion_for, converted_name, is_pdf
from tonle.documents.folders.locales import localized, localized_folder
from tonle.documents.folders.plan import Report, plan_folder
from tonle.documents.folders.table_logs import refuse_logged_tables
from tonle.documents.folders.tree import Tree, on_disk
from tonle.documents.formats import format_of
from tonle.errors import BadRequest
from tonle.languages import base_code
from tonle.storage.jobs.job import result_name

log = logging.getLogger(__name__)

STDIN = Path("/dev/stdin")
# Files that their projects find by the language in their paths, and would miss or trip over under another name.
_NAMED_BY_CONVENTION = (".xml", ".strings", ".stringsdict", ".arb", ".properties", ".resx", ".yml", ".yaml")
_TARGET_IN_NAME = re.compile(r"\.[a-z]{2,3}(?:-[A-Z][a-z]{3})?(?=[./])")  # the .de of report.de.docx

TreeOf = Callable[[Path, list[Path]], Tree]


class PlannedFile(NamedTuple):
    """A file to translate, and where its translation goes."""

    file: Path
    destination: Path | None  # None is standard output
    is_copied: bool = False  # as it is, like the pictures and code in a folder
    root: Path | None = None  # the folder of results that the destination is in
    previous: Path | None = None  # the translation that an app's folder already has
    describes_shards: bool = False  # and is copied with what must change for their translations
    output_format: str | None = None  # if it is not the file's own
    is_json_lines: bool = False  # though it is named .json
    folder: Path | None = None  # the input that `root` is the translation of

    @property
    def name(self) -> str:
        """What the server is told, which knows a file's format by it."""
        name = os.fsencode(self.file.name).decode(errors="replace")
        return name + "l" if self.is_json_lines else name


def plan(
    paths: list[Path],
    output: str | None,
    target: str,
    source: str | None = None,
    prints_text: bool = False,
    tree_of: TreeOf = on_disk,
) -> list[PlannedFile]:
    """List the files to translate or copy, each with its destination, and log what is left untranslated.

    Without `output`, a file goes beside its input, and a folder into one beside it. With `prints_text`, a lone text
    file goes to standard output. `tree_of` says how a folder's files are read.
    """
    planned = []
    several = len(paths) > 1
    if output and not output.endswith(os.sep) and (several or any(path.is_dir() for path in paths)):
        check_folder_name(Path(output))
    known_source = base_code(source) if source and source != "auto" else None
    for path in paths:
        if path.is_dir():
            folder = path.resolve()
            destination = _folder_destination(folder, output, target, several)
            planned += _plan_folder(folder, destination, known_source, target, tree_of)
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
    return b"<resources" in on_disk(Path(), [file]).start_of(file)


def _folder_destination(folder: Path, output: str | None, target: str, one_of_several: bool) -> Path:
    if not output or output == "-":
        cut = localized_folder(folder)
        is_resources = cut and (folder.suffix == ".lproj" or any(map(_has_android_resources, folder.glob("*.xml"))))
        return Path(cut.path_for(target)) if cut and is_resources else Path(f"{folder}.{base_code(target)}")
    return Path(output, folder.name) if one_of_several else Path(output)


def _plan_folder(
    folder: Path, destination: Path, source: str | None, target: str, tree_of: TreeOf
) -> list[PlannedFile]:
    """Plan a whole copy of a folder in `destination`, and log what is not translated."""
    report = Report()
    tree = tree_of(folder, walk(folder, destination.resolve(), report))
    origins = plan_folder(tree, source, target, report)
    refuse_logged_tables(tree.files, [origin.file for origin in origins.values() if not origin.is_copied], folder)
    planned = []
    for place, (file, is_copied, previous) in sorted(origins.items()):
        if not is_copied and place == file and _is_result_beside_original(folder, file):
            is_copied = True
            report.add_copied(file, "an earlier run wrote them as translations")
        own = folder / previous if previous else None
        planned.append(PlannedFile(folder / file, destination / place, is_copied, destination, own, folder=folder))
    for line in report.lines():
        log.warning("%s: %s", folder.name, line)
    return planned


def _is_result_beside_original(folder: Path, file: Path) -> bool:
    """Whether a run has written it, as report.de.docx beside report.docx, or in site.de/ beside site/."""
    path = file.as_posix()
    originals = (path[: tag.start()] + path[tag.end() :] for tag in _TARGET_IN_NAME.finditer(path))
    return any((folder / original).is_file() for original in originals) and Receipt(folder / file).path.exists()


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


def name_of_stream(path: Path) -> str:
    """A stream is text, unless its name says otherwise."""
    return path.name if format_of(path.name) else "input.txt"


def is_stream(path: Path) -> bool:
    return path == STDIN or not (path.is_file() or path.is_dir())
