"""What a folder's translation holds, and what the user is told about the rest."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from tonle.documents.folders.bundles import Messages, find_messages
from tonle.documents.folders.projects import Folder
from tonle.documents.folders.tree import Tree
from tonle.documents.formats import format_of

_MOST_NAMED = 12  # files in one line of a report, before they are counted by folder. A judgement


class Origin(NamedTuple):
    """What a file of the translated folder is made from."""

    file: Path
    is_copied: bool = False  # as it is, like pictures and code
    previous: Path | None = None  # the translation that an app's folder already has


class Report:
    """What the user should know of some files, with a line for each heading."""

    def __init__(self) -> None:
        self._paths: dict[str, list[Path]] = defaultdict(list)

    def add(self, path: Path, heading: str) -> None:
        self._paths[heading].append(path)

    def add_copied(self, path: Path, reason: str) -> None:
        self.add(path, f"Copied untranslated, as {reason}")

    def lines(self) -> list[str]:
        return [f"{heading}: {_listed(paths)}" for heading, paths in self._paths.items()]


def plan_folder(tree: Tree, source: str | None, target: str, report: Report) -> dict[Path, Origin]:
    """A whole copy of a folder, with its prose translated and an app's messages added, by the place in the copy."""
    contents = Folder(tree, source)
    planned: dict[Path, Origin] = {}
    candidates = [file for file in tree.files if format_of(file.name) and contents.may_be_messages(file)]
    for messages in find_messages(tree, candidates, source, target):
        planned |= _plan_messages(messages, report)
    for file in tree.files:
        if file not in planned:
            reason = contents.why_copied(file)
            planned[file] = Origin(file, is_copied=reason is not None)
            if reason:
                report.add_copied(file, reason)
    return planned


def _plan_messages(messages: Messages, report: Report) -> dict[Path, Origin]:
    """Copy each language's file, and add or complete the target's."""
    files, source, translation = messages
    planned = {file: Origin(file, is_copied=True) for file in files}
    if not source:
        report.add_copied(files[0], "messages with no clear source, or translated in another file")
        return planned
    exists = translation in files
    previous = translation if exists and translation != source else None
    planned[translation] = Origin(source, previous=previous)
    if translation.parent.suffix == ".lproj" and not exists:
        report.add(translation, "Add these to the project in Xcode")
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
