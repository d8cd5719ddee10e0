"""JSON message files. Strings are replaced where they stand, so that all else stays as it was written."""

import json
import re
from dataclasses import dataclass, field, replace
from typing import BinaryIO

from tonle.documents.catalogues import messages
from tonle.documents.document import Document
from tonle.documents.io.json_strings import find_strings, literal
from tonle.errors import Unreadable
from tonle.text.units.unit import Translate

_CATEGORIES = ("zero", "one", "two", "few", "many", "other")
_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_LEAD = re.compile(rf"\s*+(?:({_STRING})\s*+:\s*+)?")
_SCALAR = re.compile(rf"{_STRING}|[^\s,\]}}]++")
_SPACE = re.compile(r"\s*")
_METADATA = re.compile(r"@\S+|\$schema")
_CHROME_KEYS = {"message", "description", "placeholders", "meaning", "context"}
_CHROME_ARGUMENT = r"\$(?:[\w@]+\$|[1-9])"


@dataclass(slots=True)
class _Value:
    key: str | int
    lead: str  # the white space and the key before it
    written: str  # of an array or an object, only the opening bracket
    children: list["_Value"] = field(default_factory=list)
    closing: str = ""
    trail: str = ""  # the white space before its comma

    @property
    def text(self) -> str | None:
        return json.loads(self.written, strict=False) if self.written[0] == '"' else None

    @property
    def empty(self) -> bool:
        return not self.children and self.written in ("null", "{", "[", '""')

    def by_key(self) -> dict[str | int, "_Value"]:
        return {child.key: child for child in self.children}

    def __str__(self) -> str:
        return self.lead + self.written + ",".join(map(_Value.__str__, self.children)) + self.closing + self.trail


def _parse(text: str, position: int = 0, index: int = 0) -> tuple[_Value, int]:
    """The value at a position in valid JSON, and where the white space after it ends."""
    lead = _LEAD.match(text, position)
    assert lead
    value = _Value(json.loads(lead[1], strict=False) if lead[1] else index, lead[0], text[position := lead.end()])
    if value.written in "{[":
        space = _space(text, position + 1)
        position += 1 + len(space) if text[position + 1 + len(space)] in "]}" else 0
        while text[position] not in "]}":
            child, position = _parse(text, position + 1, len(value.children))
            value.children.append(child)
        if value.children:
            space, value.children[-1].trail = value.children[-1].trail, ""
        value.closing, position = space + text[position], position + 1
    elif scalar := _SCALAR.match(text, position):
        value.written, position = scalar[0], scalar.end()
    value.trail = _space(text, position)
    return value, position + len(value.trail)


def _space(text: str, position: int) -> str:
    return match[0] if (match := _SPACE.match(text, position)) else ""


def _load(document: Document) -> _Value:
    find_strings(text := messages.read(document), document.name)  # refuses what is not JSON
    return _parse(text)[0]


def _is_chrome(root: _Value) -> bool:
    shapes = [child.by_key().keys() for child in root.children if not _METADATA.fullmatch(str(child.key))]
    return bool(shapes) and all("message" in keys and keys <= _CHROME_KEYS for keys in shapes)


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    root, old = _load(document), None
    if previous := messages.previous_of(document):
        old = _load(previous)
        messages.check_language(previous, old.by_key().get("@@locale", old).text)
        if not old.empty and (
            old.written != root.written or (_is_chrome(root) and not any(c.closing for c in old.children))
        ):
            raise Unreadable(f"{previous.name} is another kind of JSON file. Give the right file, or leave it out.")
    _Translator(document, translate, root).visit(root, old, "")
    if locale := root.by_key().get("@@locale"):
        locale.written = literal(document.target.replace("-", "_"))
    out.write(str(root).encode())


class _Translator:
    def __init__(self, document: Document, translate: Translate, root: _Value) -> None:
        self.document, self.translate = document, translate
        self.chrome = _is_chrome(root)

    def visit(self, value: _Value, old: _Value | None, path: str) -> None:
        if old and old.empty:
            old = None
        if old and old.closing[-1:] != value.closing[-1:]:
            # It may be meant, as with plural forms that the source does not need.
            value.written, value.children, value.closing = old.written, old.children, old.closing
            advice = "Remove it there to have it translated."
            messages.warn(self.document, f"{path} has another shape in the previous file, and was kept. {advice}")
        elif value.closing:
            self.visit_children(value, old, path)
        elif old and (value.text is not None or old.text is not None):
            value.written = old.written
        elif text := value.text:
            value.written = value.written if (new := self.message(text, path)) == text else literal(new)

    def visit_children(self, value: _Value, old: _Value | None, path: str) -> None:
        value.children = self.with_target_plurals(value)
        keys, earlier = value.by_key(), old.by_key() if old else {}
        only = "message" if self.chrome and path else "defaultMessage" if "defaultMessage" in keys else None
        for child in value.children:
            if child.key == only or not (only or _METADATA.fullmatch(str(child.key))):
                self.visit(child, earlier.get(child.key), f"{path[-200:]}.{child.key}" if path else f"key {child.key}")
        value.children += [child for key, child in earlier.items() if key not in keys]

    def message(self, text: str, where: str) -> str:
        if not self.chrome:
            return messages.translate_message(self.document, text, self.translate, where)
        braced = re.sub(_CHROME_ARGUMENT, r"{\g<0>}", text)  # which protects them
        translation = messages.translate_message(self.document, braced, self.translate, where)
        return re.sub(rf"\{{({_CHROME_ARGUMENT})\}}", r"\1", translation)

    def with_target_plurals(self, value: _Value) -> list[_Value]:
        """The members, with each set of i18next plurals (file_one, file_other) in the target's categories."""
        groups: dict[str, dict[str, _Value]] = {}
        for child in value.children:
            stem, _, category = str(child.key).rpartition("_")
            if stem and category in _CATEGORIES and child.text is not None:
                groups.setdefault(stem, {})[category] = child
        replaced: dict[str | int, list[_Value]] = {}
        for stem, forms in groups.items():
            # gender_other, or step_one and step_two, are ordinary keys.
            counted = any("count" in form.written for form in forms.values())
            if "other" in forms and (counted or forms.keys() - {"zero"} == {"one", "other"}):
                replaced |= {form.key: [] for form in forms.values()}
                replaced[next(iter(forms.values())).key] = self.plurals(stem, forms)
        return [member for child in value.children for member in replaced.get(child.key, [child])]

    def plurals(self, stem: str, forms: dict[str, _Value]) -> list[_Value]:
        locale, other = messages.locale_of(self.document), forms["other"]
        rule = locale.ordinal_form if stem.endswith("_ordinal") else locale.plural_form
        wanted = {*rule.tags, "other", *(forms.keys() & {"zero"})}  # i18next takes _zero in any language
        members = {category: form for category, form in forms.items() if category in wanted}
        for category in [each for each in _CATEGORIES if each in wanted and each not in forms]:
            lead = f"{_space(other.lead, 0)}{literal(f'{stem}_{category}')}{other.lead.rpartition(chr(34))[2]}"
            members[category] = replace(other, key=f"{stem}_{category}", lead=lead)
        if one := members.get("one"):
            counts = (count for count in messages.COUNTS if rule(count) == "one")
            one.written = messages.plural_source(one.written, other.written, counts)
        added = members.keys() - forms.keys()
        return [members[category] for category in (_CATEGORIES if added else members) if category in members]
