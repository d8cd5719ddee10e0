"""Xcode's string catalogs. One file holds every language, so the target's localizations are added to it.

A localization has a `stringUnit` or a `stringSet`, or `variations` by plural or device that are localizations in turn.
Its `substitutions` hold the variations of single arguments.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from tonle.documents.catalogues import messages
from tonle.documents.catalogues.keyed.lines import error_at, line_end_of
from tonle.documents.catalogues.keyed.plurals import plural_sources
from tonle.documents.catalogues.keyed.strings import KEPT_KEYS
from tonle.documents.catalogues.stand_ins import with_stand_ins
from tonle.documents.document import Document
from tonle.documents.io.json_strings import find_strings, literal
from tonle.errors import Unreadable
from tonle.tasks import interruptible
from tonle.text.units.unit import Translate

_Object = dict[str, Any]

_REVIEW = "needs_review"
_OWN_ARGUMENT = re.compile(r"%arg\b")  # in a substitution, the argument that it is for
_INFLECTED = re.compile(r"\^\[([^\[\]]*+)\]\(inflect: ?true\)")  # ^[%lld file](inflect: true)
_AS_LINK = re.compile(r"\[([^\[\]]*+)\]\(inflect\)")
_EMPTY_OBJECT = re.compile(r"^( *+)(.* : )\{\}(?=,?$)", re.MULTILINE)


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    source = messages.read(document)
    catalog = _parse(source, document.name)
    language = catalog["sourceLanguage"]
    if _same_language(language, document.target):
        raise Unreadable(f"The source language of {document.name} is {document.target}. Choose another target.")
    if previous := messages.previous_of(document):
        _take_previous(document, catalog, _parse(messages.read(previous), previous.name))

    for key, entry in interruptible(catalog["strings"].items()):
        if not key or key in KEPT_KEYS or entry.get("shouldTranslate") is False:
            continue
        localizations = entry.get("localizations", {})
        target = next((code for code in localizations if _same_language(code, document.target)), document.target)
        if entry.get("extractionState") != "stale":
            message = _Message(document, translate, f"key {key}")
            completed = message.complete(_source_of(key, entry, language), localizations.get(target, {}))
            _put(entry, "localizations", localizations)
            _put(localizations, target, completed)
        elif target not in localizations:
            document.warn(f"key {key} was not translated, as Xcode has marked it stale.")
    if not document.collecting:
        out.write(_in_xcode_layout(catalog, source).encode())


class _Message:
    """Translates what one key's localization lacks."""

    def __init__(self, document: Document, translate: Translate, where: str) -> None:
        self._document = document
        self._translate = translate
        self._where = where

    def complete(self, source: _Object, existing: _Object) -> _Object:
        """The existing localization with all that it lacks. One of another shape may be meant so, and is kept."""
        if not any(_work_in(existing)):
            existing = {}
        completed = dict(existing)
        for name, part in source.items():
            if name in ("variations", "substitutions") and (name in existing or not existing):
                complete_parts = self._variations if name == "variations" else self._substitutions
                completed[name] = complete_parts(part, existing.get(name, {}))
            elif existing:
                continue
            elif name == "stringUnit":
                completed[name] = self._with_state("value", self._text(part.get("value", "")))
            elif name == "stringSet":
                completed[name] = self._with_state("values", [self._text(text) for text in part.get("values", [])])
            else:  # such as a substitution's argNum
                completed[name] = part
        return completed

    def _with_state(self, key: str, translation: str | list[str]) -> _Object:
        state = "translated" if self._document.confidences.take_by_people() else _REVIEW
        return {"state": state, key: translation}

    def _substitutions(self, source: _Object, existing: _Object) -> _Object:
        """A translator's own text may use other substitutions than the source's, so none is added to it."""
        names = [name for name in existing or source if name in source]
        return existing | {name: self.complete(source[name], existing.get(name, {})) for name in names}

    def _variations(self, source: _Object, existing: _Object) -> _Object:
        completed = dict(existing)
        for kind, cases in source.items():
            if existing and kind not in existing:
                continue
            sources = {case: case for case in cases}
            if kind == "plural" and "other" in cases:
                texts = {case: _OWN_ARGUMENT.sub("%d", " ".join(_texts_in(form))) for case, form in cases.items()}
                sources = plural_sources(self._document, texts)
            forms = completed[kind] = dict(existing.get(kind, {}))
            for case, origin in sources.items():
                _put(forms, case, self.complete(cases[origin], forms.get(case, {})))
        return completed

    def _text(self, text: str) -> str:
        def change(message: str) -> str:
            return messages.translate_printf(self._document, message, self._translate, self._where)

        if not _INFLECTED.search(text):
            return with_stand_ins(text, _OWN_ARGUMENT, change)
        as_links = _INFLECTED.sub(r"[\1](inflect)", text)  # a link stays around its words
        return _AS_LINK.sub(r"^[\1](inflect: true)", with_stand_ins(as_links, _OWN_ARGUMENT, change))


def _take_previous(document: Document, catalog: _Object, previous: _Object) -> None:
    """Bring the previous catalog's localizations into this one, in every language but the source."""
    language = catalog["sourceLanguage"]
    for key, old_entry in interruptible(previous["strings"].items()):
        old_localizations = old_entry.get("localizations", {})
        entry = catalog["strings"].get(key)
        if entry is None:
            if old_localizations.keys() - {language}:
                catalog["strings"][key] = dict(sorted((old_entry | {"extractionState": "stale"}).items()))
            continue
        old_texts = list(_texts_in(_source_of(key, old_entry, language)))
        has_changed = old_texts != list(_texts_in(_source_of(key, entry, language)))
        for code, old in old_localizations.items():
            current = entry.get("localizations", {}).get(code, {})
            if code == language or old == current or not any(_work_in(old)):
                continue
            is_reviewed = any(unit.get("state") != _REVIEW for unit in _work_in(old))
            if not is_reviewed and any(_work_in(current)):
                continue
            if has_changed and _same_language(code, document.target):
                if not is_reviewed:
                    continue
                document.warn(f"key {key} has a new source text. Its reviewed translation was kept.", "check_file")
            _put(entry, "localizations", entry.get("localizations", {}))
            _put(entry["localizations"], code, old)


def _source_of(key: str, entry: _Object, language: str) -> _Object:
    """The source language's localization. Without one, the key is the text."""
    source: _Object = entry.get("localizations", {}).get(language, {})
    return source if any(_units_in(source)) else {"stringUnit": {"value": key}}


def _units_in(localization: _Object) -> Iterator[_Object]:
    yield from (localization[name] for name in ("stringUnit", "stringSet") if name in localization)
    for parts in (*localization.get("variations", {}).values(), localization.get("substitutions", {})):
        for part in parts.values():
            yield from _units_in(part)


def _work_in(localization: _Object) -> Iterator[_Object]:
    """The units that someone has filled."""
    return (unit for unit in _units_in(localization) if unit.get("value") or unit.get("values"))


def _texts_in(localization: _Object) -> Iterator[str]:
    for unit in _units_in(localization):
        yield from unit.get("values") or [unit.get("value", "")]


def _same_language(code: str, other: str) -> bool:
    return code.replace("_", "-").lower() == other.replace("_", "-").lower()


def _put(holder: _Object, key: str, value: _Object) -> None:
    """Set a key. A new one goes where Xcode puts it, in alphabetical order."""
    later_keys = [] if key in holder else [other for other in holder if other > key]
    holder[key] = value
    for later in later_keys:
        holder[later] = holder.pop(later)


def _parse(source: str, name: str) -> _Object:
    find_strings(source, name)  # refuses what is not JSON, or is nested too deeply
    try:
        catalog = json.loads(source, strict=False)
    except ValueError:  # a number of thousands of digits
        catalog = None
    is_object = isinstance(catalog, dict)
    if not (is_object and isinstance(catalog.get("sourceLanguage"), str) and isinstance(catalog.get("strings"), dict)):
        raise Unreadable(f"{name} is not a string catalog: it lacks sourceLanguage or strings. Save it from Xcode.")
    for key, entry in interruptible(catalog["strings"].items()):
        if not isinstance(entry, dict) or not _has_only(entry.get("localizations", {}), _is_localization):
            position = max(source.find(literal(key)), 0)
            raise error_at(name, source, position, "starts an entry that Xcode would not write. Correct or remove it.")
    parsed: _Object = catalog
    return parsed


def _has_only(holder: object, is_right: Callable[[object], bool]) -> bool:
    return isinstance(holder, dict) and all(map(is_right, holder.values()))


def _is_localization(part: object) -> bool:
    return (
        isinstance(part, dict)
        and _is_unit(part.get("stringUnit", {}))
        and _is_unit(part.get("stringSet", {}))
        and _has_only(part.get("substitutions", {}), _is_localization)
        and _has_only(part.get("variations", {}), lambda cases: _has_only(cases, _is_localization))
    )


def _is_unit(unit: object) -> bool:
    if not isinstance(unit, dict) or not isinstance(unit.get("values", []), list):
        return False
    return all(isinstance(text, str) for text in [unit.get("value", ""), *unit.get("values", [])])


def _in_xcode_layout(catalog: _Object, source: str) -> str:
    """The catalog as Xcode writes it, with the source's line ends."""
    written = json.dumps(catalog, ensure_ascii=False, indent=2, separators=(",", " : "))
    written = _EMPTY_OBJECT.sub(r"\1\2{\n\n\1}", written)
    return written.replace("\n", line_end_of(source)) + source[len(source.rstrip()) :]
