"""Which of an app's message files are translated, and where the app looks for each translation."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tonle.documents.folders.locales import BUNDLE_NAME, Localized, is_in_locale_folder, language_of, localized
from tonle.documents.folders.tree import Tree
from tonle.languages import base_code
from tonle.settings import DocumentLimits

_ANDROID_STRING = re.compile(rb"<(?P<kind>string|string-array|plurals)\s(?P<attributes>[^<>]*)>")
_ANDROID_NAME = re.compile(rb"""\bname\s*=\s*["']([^"']*)""")
_NOT_TRANSLATABLE = re.compile(rb"""translatable\s*=\s*["']false""")
_REGION = re.compile(r"[-_]([A-Za-z]{2}|419)$")


class Messages(NamedTuple):
    """The files that hold one set of messages in several languages. All are relative to the folder."""

    files: list[Path]
    source: Path | None  # None if none can be translated
    translation: Path  # one of `files` if it exists already


def find_messages(tree: Tree, files: Iterable[Path], source: str | None, target: str) -> Iterator[Messages]:
    """The sets of message files among a project's files. `source` is a base code, or None if it is not known."""
    sets: dict[tuple[str, str], dict[Path, Localized]] = defaultdict(dict)
    templates = []
    for file in files:
        if cut := localized(file):
            sets[cut.before, cut.after][file] = cut
        elif file.suffix == ".pot":
            templates.append(file)
    templates_in = Counter(file.parent for file in templates)
    for file in templates:
        by_folder = (f"{file.parent}/", f"/LC_MESSAGES/{file.stem}.po")
        is_by_folder = by_folder in sets or templates_in[file.parent] > 1
        before, after = by_folder if is_by_folder else (f"{file.parent}/", ".po")
        sets[before, after][file] = Localized(before, None, after)

    for members in sets.values():
        original = _choose_source(members, source, target)
        if not _are_messages(tree, members, original):
            continue
        cut = members[original or next(iter(members))]
        translation = _existing_translation(members, cut, target) or Path(cut.path_for(target))
        if translation.suffix in (".po", ".xlf", ".xliff") and not original:  # each of these holds the source too
            original = translation if translation in members else next(iter(members))
        if original and original.suffix == ".xml" and _is_translated_elsewhere(tree, original, translation):
            original = None
        yield Messages(list(members), original, translation)


def _choose_source(members: dict[Path, Localized], source: str | None, target: str) -> Path | None:
    """The file in the source language. Unless told otherwise, that is the one that the app falls back on."""
    by_language: dict[str | None, Path] = {}
    for file, cut in sorted(members.items(), key=lambda member: _preference(member[1].tag or "")):
        by_language.setdefault(cut.tag and (language_of(cut.tag) or cut.tag), file)
    by_language.pop(base_code(target), None)
    for language in (None, "en") if source in (None, "en") else (source, None):
        if language in by_language:
            return by_language[language]
    is_only_one = source is None and len(by_language) == 1
    return next(iter(by_language.values())) if is_only_one else None


def _preference(tag: str) -> tuple[int, bool]:
    """Sorts en before en-US, and that before en-GB."""
    return len(tag), not tag.upper().endswith("US")


def _are_messages(tree: Tree, members: dict[Path, Localized], original: Path | None) -> bool:
    """Whether files are an app's strings, and not settings or data that happen to be named like them."""
    file = original or next(iter(members))
    suffix = file.suffix.lower()
    if suffix == ".xml":
        return not file.name.startswith("donottranslate") and bool(_android_names(tree, file))
    if suffix == ".properties":
        return len(members) > 1 or is_in_locale_folder(file) or bool(BUNDLE_NAME.search(file.stem))
    if suffix in (".json", ".yml", ".yaml"):
        return is_in_locale_folder(file) or language_of(file.stem) == "en"
    return True


def _existing_translation(members: dict[Path, Localized], source: Localized, target: str) -> Path | None:
    """The file that is in the target language. One for a region counts only if the project has no other kind."""
    tags = {cut.tag: file for file, cut in members.items() if cut.tag and language_of(cut.tag) == base_code(target)}
    for region in (_region(target), None):
        for tag, file in tags.items():
            if _region(tag) == region:
                return file
    names_regions = _region(source.tag or "") or base_code(target).startswith("zh")
    return next(iter(tags.values()), None) if names_regions else None


def _region(tag: str) -> str | None:
    found = _REGION.search(tag)
    return found[1].upper() if found else None


def _is_translated_elsewhere(tree: Tree, original: Path, translation: Path) -> bool:
    """Whether another file of an Android translation has some of these strings. A second one would stop the build."""
    names = _android_names(tree, original)
    others = [file for file in tree.files_in(translation.parent) if file.suffix == ".xml"]
    return any(names & _android_names(tree, other) for other in others if other.name != translation.name)


def _android_names(tree: Tree, file: Path) -> set[tuple[bytes, bytes]]:
    """The kind and name of each translatable resource in a file."""
    names = set()
    for element in _ANDROID_STRING.finditer(tree.start_of(file, DocumentLimits.max_loaded_bytes)):
        name = _ANDROID_NAME.search(element["attributes"])
        if name and not _NOT_TRANSLATABLE.search(element["attributes"]):
            names.add((element["kind"], name[1]))
    return names
