"""XML. An element amid text is part of the sentence; any other bounds units. Entities are never resolved."""

from collections.abc import Collection

import regex

from tonle.documents.markup.inline import CDATA, CDATA_END
from tonle.documents.markup.outline import COMMENT, DOCTYPE, INSTRUCTION, OpenElement, Outline
from tonle.errors import BadRequest
from tonle.tasks import interruptible
from tonle.text.markup.html_names import CODE
from tonle.text.units.unit import Translate

_ENTITIES = {"amp;": "&", "lt;": "<", "gt;": ">", "quot;": '"', "apos;": "'"}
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
) -> str:
    """Translate the text of well-formed XML, which need not have a single root.

    The options name elements that are never translated, that always end a unit, and that never end one.
    """
    outline = Outline(ignore, splitting, non_splitting)
    for token in interruptible(TOKEN.finditer(text)):
        source = token[0]
        if token["text"]:
            outline.add("text", source)
        elif token["end"]:
            _read_end_tag(outline, token["name"], source)
        elif token["name"]:
            _read_start_tag(outline, token)
        elif token["cdata"] is not None:
            _read_cdata(outline, token["cdata"])
        elif token["unseen"]:
            outline.add("anchor", source)
        elif token["doctype"]:
            outline.add("boundary", source)
        else:
            raise _ill_formed(outline.line, 'a "<" starts no complete tag (in text, write it as &lt;)')
        outline.line += source.count("\n")
    unclosed = outline.stack[-1]
    if unclosed.name:
        line = outline.fragments[unclosed.start].line
        raise _ill_formed(line, f"<{unclosed.name[:_LONGEST_QUOTED_NAME]}> is never closed")
    return outline.rewrite(translate, _ENTITIES)


def _read_start_tag(outline: Outline, token: regex.Match[str]) -> None:
    attributes = dict(_ATTRIBUTE.findall(token["attributes"]))
    translate_attribute = attributes.get("its:translate", attributes.get("translate"))
    _, _, local_name = token["name"].rpartition(":")
    element = outline.new_element(token["name"], translate_attribute, code=local_name in CODE)
    if space := attributes.get("xml:space"):
        element.keeps_space = space == "preserve"
    if token["empty"]:  # a placeholder or a line break, for all we know, so the words beside it must stay apart
        outline.add("boundary" if element.flow == "block" else "object", token[0])
    else:
        outline.open(element, token[0])


def _read_end_tag(outline: Outline, name: str, source: str) -> None:
    element = outline.stack[-1]
    if name != element.name:
        expected = f"</{element.name[:_LONGEST_QUOTED_NAME]}>" if element.name else "no end tag"
        raise _ill_formed(outline.line, f"found </{name[:_LONGEST_QUOTED_NAME]}> where {expected} was expected")
    outline.close(source, as_block=_is_list(outline, element))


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


def _ill_formed(line: int, cause: str) -> BadRequest:
    return BadRequest(f"The XML is not well formed at line {line}: {cause}. Correct it, or send it as HTML.")
