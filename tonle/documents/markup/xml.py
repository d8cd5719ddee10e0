"""XML. An element amid text is part of the sentence; any other bounds units. Entities are never resolved."""

from collections.abc import Collection, Iterator

import regex

from tonle.documents.markup.inline import CDATA, CDATA_END, Fragment, rewrite_unit, shows_letters
from tonle.documents.markup.outline import COMMENT, DOCTYPE, INSTRUCTION, OpenElement, Outline
from tonle.errors import BadRequest
from tonle.tasks import interruptible
from tonle.text.edits import Edit, splice
from tonle.text.markup.html_names import CODE
from tonle.text.units.unit import Translate

ENTITIES = {"amp;": "&", "lt;": "<", "gt;": ">", "quot;": '"', "apos;": "'"}
PROSE_ATTRIBUTES = ("alt", "title", "placeholder", "aria-label")
_LONGEST_QUOTED_NAME = 50  # A judgement: enough to recognize an element by, in a message that stays short.

_TAG = (
    r"<(?P<end>/?)(?P<name>[\w:][^\s/<>]*+)"  # <dc:title or </dc:title
    r"""(?P<attributes>(?:[^<>"'/]++|"[^"]*+"|'[^']*+')*+)"""  # id="a>b"
    r"(?P<empty>/?)>"  # > or />
)
_CDATA_SECTION = r"<!\[CDATA\[(?P<cdata>.*?)\]\]>"
# The last choice is a "<" that starts nothing, which is an error.
TOKEN = regex.compile(
    rf"(?P<text>[^<]+)|{_TAG}|{_CDATA_SECTION}|(?P<unseen>{COMMENT}|{INSTRUCTION})|(?P<doctype>{DOCTYPE})|<",
    regex.DOTALL,
)
_ATTRIBUTE = regex.compile(r"""\s([^\s=]++)\s*+=\s*+(?|"([^"]*+)"|'([^']*+)')""")  # a name, and its unquoted value


def rewrite_xml(
    text: str,
    translate: Translate,
    *,
    ignore: Collection[str] = (),
    splitting: Collection[str] = (),
    non_splitting: Collection[str] = (),
    prose_attributes: Collection[str] = PROSE_ATTRIBUTES,
    data: Collection[int] = (),
) -> str:
    """Translate the text of well-formed XML, which need not have a single root, and the attributes that a reader sees.

    The first three options name elements that are never translated, that always end a unit, and that never end one.
    `data` has the places of the start tags of other elements whose content stays.
    """
    outline = Outline(ignore, splitting, non_splitting)
    for token in well_formed_tokens(text):
        source = token[0]
        if token["text"]:
            outline.add("text", source)
        elif token["end"]:
            outline.close(source, as_block=_is_list(outline, outline.stack[-1]))
        elif token["name"]:
            _read_start_tag(outline, token, translate, prose_attributes, is_data=token.start() in data)
        elif token["cdata"] is not None:
            _read_cdata(outline, token["cdata"])
        else:
            outline.add("anchor" if token["unseen"] else "boundary", source)
        outline.line += source.count("\n")
    return outline.rewrite(translate, ENTITIES)


def well_formed_tokens(text: str) -> Iterator[regex.Match[str]]:
    """The matches of `TOKEN`, up to an error if a tag is incomplete or lacks its partner."""
    start_tags: list[regex.Match[str]] = []  # of the open elements
    for token in interruptible(TOKEN.finditer(text)):
        name = token["name"]
        if not name:
            if token[0] == "<":
                raise _ill_formed(token, 'a "<" starts no complete tag (in text, write it as &lt;)')
        elif token["end"]:
            open_name = start_tags.pop()["name"] if start_tags else ""
            if name != open_name:
                expected = f"</{open_name[:_LONGEST_QUOTED_NAME]}>" if open_name else "no end tag"
                raise _ill_formed(token, f"found </{name[:_LONGEST_QUOTED_NAME]}> where {expected} was expected")
        elif not token["empty"]:
            start_tags.append(token)
        yield token
    if start_tags:
        unclosed = start_tags[-1]
        raise _ill_formed(unclosed, f"<{unclosed['name'][:_LONGEST_QUOTED_NAME]}> is never closed")


def tags(text: str) -> Iterator[regex.Match[str]]:
    """The start and end tags, unchecked. The first few tell what kind of file this is."""
    return (token for token in interruptible(TOKEN.finditer(text)) if token["name"])


def attributes_of(tag: regex.Match[str]) -> dict[str, str]:
    """A start tag's attributes, with their values as they are written."""
    return dict(_ATTRIBUTE.findall(tag["attributes"])) if tag["attributes"] else {}


def _read_start_tag(
    outline: Outline, token: regex.Match[str], translate: Translate, prose_attributes: Collection[str], is_data: bool
) -> None:
    name = token["name"]
    source = token[0]
    attributes = attributes_of(token)
    translate_attribute = attributes.get("its:translate", attributes.get("translate"))
    if "notranslate" in attributes.get("class", "").split():
        translate_attribute = "no"
    has_prose = not attributes.keys().isdisjoint(prose_attributes)
    # The title of <code> is prose, though its content is not.
    if has_prose and outline.new_element(name, translate_attribute, code=False).translated:
        source = _translate_attributes(source, prose_attributes, translate, outline.line)

    _, _, local_name = name.rpartition(":")
    element = outline.new_element(name, translate_attribute, code=is_data or local_name in CODE)
    if space := attributes.get("xml:space"):
        element.keeps_space = space == "preserve"
    if token["empty"]:  # a placeholder or a line break, for all we know, so the words beside it must stay apart
        outline.add("boundary" if element.flow == "block" else "object", source)
    else:
        outline.open(element, source)


def _translate_attributes(start_tag: str, names: Collection[str], translate: Translate, line: int) -> str:
    edits = []
    for attribute in _ATTRIBUTE.finditer(start_tag):
        name, value = attribute.groups()
        if name in names and shows_letters(value):
            quote = attribute[0][-1]
            translation = rewrite_unit([Fragment("text", value, line)], translate, ENTITIES, quote)
            edits.append(Edit(*attribute.span(2), translation))
    return splice(start_tag, edits)


def _read_cdata(outline: Outline, text: str) -> None:
    """Add a CDATA section as if it were an inline element."""
    parent = outline.stack[-1]
    outline.open(OpenElement(CDATA, "inline", parent.translated, keeps_space=parent.keeps_space), CDATA)
    outline.add("text", text)
    outline.close(CDATA_END)


def _is_list(outline: Outline, element: OpenElement) -> bool:
    """Whether an element holds several others and no text, not even a space between two words."""
    if element.flow == "non_splitting" or outline.last_boundary > element.start:
        return False
    fragments = outline.fragments
    children = [fragments[index] for index in outline.children(element.start + 1, len(fragments))]
    if any(child.has_letters or child.source == " " for child in children):
        return False
    items = [child for child in children if child.kind == "open" and not child.non_splitting]
    return len(items) > 1


def _ill_formed(token: regex.Match[str], cause: str) -> BadRequest:
    line = token.string.count("\n", 0, token.start()) + 1
    return BadRequest(f"The XML is not well formed at line {line}: {cause}. Correct it, or send it as HTML.")
