"""The ways that Excel stores text: strings with or without runs, threaded comments, and headers and footers."""

import re
from collections.abc import Container

from tonle.documents.io.archive import Element
from tonle.documents.office.fonts import ensure
from tonle.documents.office.runs import Kind, Mark, Span, Text, child, look_of, run_like, translate_runs
from tonle.text.scripts import has_words
from tonle.text.units.unit import Tag, Translate, Unit, merge

_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_ESCAPED = re.compile("_x(00[0-9A-Fa-f]{2})_")
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x00[0-9A-Fa-f]{2})")
_CODE = re.compile(r'&(?:"[^"]*"|K[\dA-Fa-f+-]{6}|\d+ ?|P[+-]\d+|.)')


def unescape(text: str | None) -> str:
    return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), text or "")


def escape(text: str) -> str:
    return _UNSAFE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def translated(text: str | None, translate: Translate, where: str) -> str | None:
    """A stored text's translation, ready to store, or None if it is no different."""
    unit: Unit = [text := unescape(text)]
    if not has_words(text) or (result := merge(translate(unit, where))) == unit:
        return None
    return escape("".join(map(str, result)))


def set_text(element: Element, text: str) -> None:
    element.text = text
    element.set(_SPACE, "preserve")


def set_font(properties: Element, name: str, font: str) -> None:
    """A cell has one font for all scripts. Its scheme would put the theme's font back."""
    ensure(properties, name, ["b", "i", "strike", "outline", "shadow", "u", "vertAlign", "sz", "color"]).set(
        "val", font
    )
    if (scheme := child(properties, "scheme")) is not None:
        properties.remove(scheme)


def translate_string(
    string: Element, font: str | None, translate: Translate, where: str, names: Container[str] = ()
) -> bool:
    """True if it changed. A run that is one of `names` and a colon is a comment's signature."""

    def write(model: Element, text: str) -> list[Element]:
        run = run_like(model, "")
        set_text(run[-1], escape(text))
        if font and len(run) > 1:
            set_font(run[0], "rFont", font)
        return [run]

    span, changed = Span([], string), False
    if (plain := child(string, "t")) is not None:
        if child(string, "r") is not None:  # text before the runs is a run with no formatting
            plain.addprevious(run := string.makeelement(plain.tag[:-1] + "r"))
            run.append(plain)
        elif changed := (text := translated(plain.text, translate, where)) is not None:
            set_text(plain, text or "")
    for run in string.iterchildren("{*}r"):
        if (element := child(run, "t")) is not None:
            text = unescape(element.text)
            if text.rstrip().endswith(":") and text.rstrip()[:-1] in names:
                span.items.append(Mark("break", [(None, run)]))
            else:
                span.items.append(Text(text, run, element, look_of(run)))
    if changed:
        for reading in string.findall("{*}rPh"):  # these spell out the old words, by their positions
            string.remove(reading)
    return changed or (bool(span.items) and translate_runs(span, translate, where, write))


def translate_thread(comment: Element, translate: Translate, where: str) -> None:
    """A mention of a person is stored as a place in the text, counted in UTF-16."""
    if (element := child(comment, "text")) is None:
        return
    text, end = (element.text or "").encode("utf-16-le"), 0
    mentions = sorted(comment.iter("{*}mention"), key=lambda each: int(each.get("startIndex", "0")))
    parts: Unit = []
    names: list[bytes] = []
    for mention in mentions:
        start = max(end, 2 * int(mention.get("startIndex", "0")))
        parts += [text[end:start].decode("utf-16-le"), Tag("object", len(names))]
        names.append(text[start : (end := start + 2 * int(mention.get("length", "0")))])
    written = bytearray()
    result = _changed([*parts, text[end:].decode("utf-16-le")], translate, where)
    for part in result:
        if isinstance(part, Tag):
            mentions[part.id].set("startIndex", str(len(written) // 2))
        written += names[part.id] if isinstance(part, Tag) else escape(part).encode("utf-16-le")
    if result:
        element.text = written.decode("utf-16-le")


def translate_margin(element: Element, translate: Translate, where: str) -> None:
    """A header or footer, in which & starts a code: for a section, a field such as the page number, or a look."""
    text = element.text or ""
    codes, (first, *rest) = _CODE.findall(text), map(unescape, _CODE.split(text))
    parts: Unit = [first]
    tags: list[str] = []
    for code, after in zip(codes, rest, strict=True):
        kind: Kind = "object" if code[1] in "PNDTFAZG" else "break" if code[1] in "LCR" else "anchor"
        parts += ["&" if code == "&&" else Tag(kind, len(tags)), after]
        tags += [] if code == "&&" else [code]
    if result := _changed(parts, translate, where):
        written = [tags[part.id] if isinstance(part, Tag) else escape(part).replace("&", "&&") for part in result]
        # A digit right after a font's size would be read as part of it.
        pairs = zip(written, [*written[1:], ""], strict=True)
        element.text = "".join(
            each + " " * bool(re.fullmatch(r"&\d+", each) and then[:1].isdigit()) for each, then in pairs
        )


def _changed(parts: Unit, translate: Translate, where: str) -> Unit:
    unit = merge(parts)
    if not any(isinstance(part, str) and has_words(part) for part in unit):
        return []
    return [] if (result := merge(translate(unit, where))) == unit else result
