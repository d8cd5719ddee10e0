"""Takes glyphs and rules out of a page's content, and leaves all else where it was."""

import zlib
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import pikepdf
from cachetools import LRUCache

from tonle.documents.pdf.reading.content import Content, Drawn, Mark, Showing, Subpath

_CACHED_BYTES = 20_000_000  # of edited forms, which the pages that edit them alike then share. A judgement
_OLD_TEXT = ("/ActualText", "/Alt", "/E", "/Lang")  # the properties of marked content that describe its text

_Replacements = dict[int, list[Any]]  # the instructions to put in place of one, by its index


def instruction(operator: str, *operands: Any) -> Any:
    return pikepdf.ContentStreamInstruction(list(operands), pikepdf.Operator(operator))


def compressed_stream(pdf: pikepdf.Pdf, data: bytes) -> pikepdf.Stream:
    """A new stream. It is compressed at once, since it stays in memory until the file is saved."""
    stream = pikepdf.Stream(pdf, b"")
    stream.write(zlib.compress(data), filter=pikepdf.Name.FlateDecode)
    return stream


class Forms:
    """Edited copies of form XObjects. A form itself is never changed, since other pages may draw it."""

    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._pdf = pdf
        self._copies: LRUCache[object, tuple[Any, int]] = LRUCache(_CACHED_BYTES, lambda entry: entry[1])

    def copy(self, form: Any, data: bytes, resources: Any) -> Any:
        key = (form.objgen, data, resources.unparse())
        if key in self._copies:
            return self._copies[key][0]
        copy = compressed_stream(self._pdf, data)
        for name, value in form.items():
            if name not in ("/Length", "/Filter", "/DecodeParms"):
                copy[name] = value
        copy.Resources = resources
        if len(data) < _CACHED_BYTES:
            self._copies[key] = (copy, len(data))
        return copy


class Removal:
    """What is to go from one page."""

    def __init__(self) -> None:
        self._items: defaultdict[Showing, set[int]] = defaultdict(set)
        self._subpaths: set[Subpath] = set()

    def __bool__(self) -> bool:
        return bool(self._items or self._subpaths)

    def add_glyphs(self, drawn: Iterable[Drawn]) -> None:
        for each in drawn:
            self._items[each.showing].add(each.item)

    def add_rule(self, subpath: Subpath) -> None:
        self._subpaths.add(subpath)

    def marks(self) -> list[Mark]:
        """The marked content that loses text."""
        return list(dict.fromkeys(mark for showing in self._items for mark in showing.marks))

    def apply(self, content: Content, forms: Forms) -> tuple[bytes, Any]:
        """The page's operators without what is to go, and their resources. They end in the state that they began in."""
        replacements: defaultdict[Content, _Replacements] = defaultdict(dict)
        for showing, items in self._items.items():
            replacements[showing.content][showing.index] = _without_items(showing, items)
        for mark in self.marks():
            if mark.tag != "/OC" and mark.properties is not None and any(key in mark.properties for key in _OLD_TEXT):
                replacements[mark.content][mark.index] = [_without_old_text(mark)]
        for subpath in self._subpaths:
            _drop_subpath(subpath, replacements[subpath.content])
        replacements[content].update({index: [] for index in content.stray})
        data, resources = _rewrite(content, replacements, forms)
        return b"\n".join([b"q", data, *content.unclosed, b"Q\n"]), resources


def _without_items(showing: Showing, removed: set[int]) -> list[Any]:
    """Instructions that show the other codes of an operator, and move the pen just as it did."""
    elements: list[Any] = []
    for index, item in enumerate(showing.items):
        element: Any = showing.skips[index] if index in removed else item
        if elements and type(element) is type(elements[-1]):  # strings are joined, and numbers added
            elements[-1] += element
        else:
            elements.append(element)
    array = pikepdf.Array([pikepdf.String(each) if isinstance(each, bytes) else round(each, 3) for each in elements])
    old = showing.content.instructions[showing.index]
    operator = str(old.operator)
    spacing = [instruction("Tw", old.operands[0]), instruction("Tc", old.operands[1])] if operator == '"' else []
    new_line = [instruction("T*")] if operator in ("'", '"') else []
    return [*spacing, *new_line, instruction("TJ", array)]


def _without_old_text(mark: Mark) -> Any:
    tag = mark.content.instructions[mark.index].operands[0]
    kept = {key: value for key, value in mark.properties.items() if key not in _OLD_TEXT and not _is_indirect(value)}
    return instruction("BDC", tag, pikepdf.Dictionary(kept))


def _is_indirect(value: Any) -> bool:
    return isinstance(value, pikepdf.Object) and value.is_indirect


def _drop_subpath(subpath: Subpath, replacements: _Replacements) -> None:
    replacements.update({index: [] for index in range(subpath.start, subpath.stop)})
    if all(index in replacements for index in subpath.whole[:-1]):
        replacements[subpath.whole[-1]] = []


def _is_edited(content: Content, replacements: dict[Content, _Replacements]) -> bool:
    return content in replacements or any(_is_edited(form, replacements) for form in content.forms.values())


def _rewrite(content: Content, replacements: dict[Content, _Replacements], forms: Forms) -> tuple[bytes, Any]:
    own = dict(replacements.get(content, {}))
    resources = pikepdf.Dictionary(dict(content.resources.items()))
    copies = {}
    for index, inner in content.forms.items():
        if _is_edited(inner, replacements):
            copy = forms.copy(inner.form, *_rewrite(inner, replacements, forms))
            inner.edited_form = copy
            name = f"/TonleForm{copy.objgen[0]}"
            while name in resources.XObject:  # the file is itself a translation
                name += "x"
            copies[name] = copy
            own[index] = [instruction("Do", pikepdf.Name(name))]
    instructions = [new for index, old in enumerate(content.instructions) for new in own.get(index, (old,))]
    if copies:
        resources.XObject = _objects_in_use(content, instructions, copies)
    return pikepdf.unparse_content_stream(instructions), resources


def _objects_in_use(content: Content, instructions: list[Any], copies: dict[str, Any]) -> Any:
    """The XObjects that are still drawn. A form that is left out, with its old text, is not saved."""
    old = content.resources.XObject
    objects = pikepdf.Dictionary(copies)
    if any("/Resources" not in inner.form for inner in content.forms.values()):  # it draws with the page's
        names = [pikepdf.Name(name) for name in old.keys()]  # noqa: SIM118
    else:
        names = [each.operands[0] for each in instructions if each.operator == pikepdf.Operator("Do") and each.operands]
    for name in names:
        if isinstance(name, pikepdf.Name) and name in old:
            objects[name] = old[name]
    return objects
