"""How projects put a language into the path of a message file: values-de/, de.lproj/, app_de.arb, de.yml and so on."""

import re
from collections.abc import Callable
from pathlib import PurePath
from typing import NamedTuple

from babel import localedata

from tonle.languages import base_code

_TAG = r"(?P<tag>[a-z]{2,3}(?:[-_][A-Z][a-z]{3})?(?:[-_](?:[A-Z]{2}|419))?|[a-z]{2}-[a-z]{2})"  # de, zh-Hant or pt_BR
_WHOLE_TAG = re.compile(_TAG)
_ANDROID_FOLDER = re.compile(
    r"(?P<before>values(?:-m[cn]c\d+)*)"
    r"(?:-(?P<tag>b\+[\w+]+|(?!car\b)[a-z]{2,3}(?:-r[A-Z]{2})?))?"  # -de, -pt-rBR or -b+zh+Hant
    r"(?P<after>-.*)?"  # -night
)
_UNDERSCORED = re.compile(rf"(?P<before>.+?)_{_TAG}")  # messages_de
_DOTTED = re.compile(rf"(?P<before>.+\.)?{_TAG}")  # de or devise.de
_LOCALE_FOLDER = re.compile(r"_?locales?|i18n|l10n|intl|langs?|languages|translations?|messages|strings|po", re.I)
BUNDLE_NAME = re.compile(r"messages?|labels|strings|bundle|texts|i18n|translations?", re.IGNORECASE)


class Localized(NamedTuple):
    """A message file's path, cut around its language."""

    before: str
    tag: str | None  # None in the file that an app falls back on, such as values/strings.xml
    after: str
    spell: Callable[[str], str] = str  # writes a base code as it goes between `before` and `after`

    def path_for(self, target: str) -> PurePath:
        return PurePath(self.before + self.spell(base_code(target)) + self.after)


def language_of(tag: str) -> str | None:
    """The base code of a tag such as pt_BR, or None if it names no language."""
    if not _WHOLE_TAG.fullmatch(tag):
        return None
    code = base_code(tag)
    return code if localedata.exists(code.partition("-")[0]) else None


def is_in_locale_folder(path: PurePath) -> bool:
    return any(_LOCALE_FOLDER.fullmatch(part) for part in path.parent.parts)


def localized_folder(folder: PurePath, rest: str = "") -> Localized | None:
    """An Android or Apple folder of one language's resources, with `rest` of a path after it."""
    parent = f"{folder.parent}/"
    if folder.suffix == ".lproj":
        tag = {"Base": None, "English": "en"}.get(folder.stem, folder.stem)
        return Localized(parent, tag, f".lproj{rest}", _apple_spelling)
    android = _ANDROID_FOLDER.fullmatch(folder.name)
    if not android:
        return None
    tag = android["tag"] and android["tag"].removeprefix("b+").replace("+", "-").replace("-r", "-")
    return Localized(parent + android["before"], tag, (android["after"] or "") + rest, _android_spelling)


def localized(path: PurePath) -> Localized | None:
    """Cut the path of what may be a message file, or give None if its format has no such paths."""
    suffix = path.suffix.lower()
    parent = f"{path.parent}/"
    if suffix in (".xml", ".strings", ".stringsdict"):
        return localized_folder(path.parent, f"/{path.name}")
    if suffix in (".arb", ".properties"):
        found = _UNDERSCORED.fullmatch(path.stem)
        if found and language_of(found["tag"]):
            return Localized(f"{parent}{found['before']}_", found["tag"], path.suffix, _underscored)
        return _by_whole_tag(path) or Localized(f"{parent}{path.stem}_", None, path.suffix, _underscored)
    if suffix in (".resx", ".xlf", ".xliff"):
        return _by_whole_tag(path) or Localized(f"{parent}{path.stem}.", None, path.suffix)
    if suffix in (".json", ".yml", ".yaml", ".po", ".resw"):
        return _by_whole_tag(path)
    return None


def _by_whole_tag(path: PurePath) -> Localized | None:
    """Cut locales/en/app.json, locales/en.json or devise.en.yml."""
    for index, folder in enumerate(path.parent.parts):
        follows_locale_folder = index > 0 and _LOCALE_FOLDER.fullmatch(path.parts[index - 1])
        if language_of(folder) and (follows_locale_folder or path.parts[index + 1] == "LC_MESSAGES"):
            is_underscored = "_locales" in path.parts or path.suffix == ".po"
            before = f"{PurePath(*path.parts[:index])}/"
            after = f"/{PurePath(*path.parts[index + 1 :])}"
            return Localized(before, folder, after, _underscored if is_underscored else str)
    found = _DOTTED.fullmatch(path.stem)
    if found and language_of(found["tag"]):
        return Localized(f"{path.parent}/{found['before'] or ''}", found["tag"], path.suffix)
    return None


def _android_spelling(code: str) -> str:
    code = {"he": "iw", "id": "in", "yi": "ji"}.get(code, code)  # the old codes, which every Android reads
    return "-b+" + code.replace("-", "+") if "-" in code else f"-{code}"


def _apple_spelling(code: str) -> str:
    return "zh-Hans" if code == "zh" else code


def _underscored(code: str) -> str:
    return code.replace("-", "_")
