"""XML. An element amid text is part of the sentence; any other bounds units. Entities are never resolved."""

from collections.abc import Collection

import regex

from tonle.documents.markup.inline import CDATA, CDATA_END
from tonle.documents.markup.outline import CODE, COMMENT, DOCTYPE, INSTRUCTION, Element, Outline
from tonle.errors import BadRequest
from tonle.text.units.unit import Translate

ENTITIES = {"amp;": "&", "lt;": "<", "gt;": ">", "quot;": '"', "apos;": "'"}
TOKEN = regex.compile(
    r"(?P<text>[^<]+)"
    r"""|<(?P<end>/?)(?P<name>[\w:][^\s/<>]*+)(?P<attributes>(?:[^<>"'/]++|"[^"]*+"|'[^']*+')*+)(?P<empty>/?)>"""
    rf"|<!\[CDATA\[(?P<cdata>.*?)\]\]>|(?P<aside>{COMMENT}|{INSTRUCTION})|(?P<doctype>{DOCTYPE})|<",
    regex.DOTALL,
)
ATTRIBUTE = regex.compile(r"""\s([^\s=]++)\s*+=\s*+(?|"([^"]*+)"|'([^']*+)')""")


def rewrite_xml(
    text: str,
    translate: Translate,
    *,
    ignore: Collection[str] = (),
    splitting: Collection[str] = (),
    non_splitting: Collection[str] = (),
) -> str:
    """The options name elements that are never translated, that always end a unit, and that never end one."""
    outline = Outline(ignore, splitting, non_splitting)
    for token in TOKEN.finditer(text):
        source, parent = token[0], outline.stack[-1]
        if token["text"]:
            outline.add("text", source)
        elif token["end"]:
            if token["name"] != parent.name:
                expected = f"</{parent.name[:50]}>" if parent.name else "no end tag"
                raise ill_formed(outline.line, f"found </{token['name'][:50]}> where {expected} was expected")
            outline.close(source, bounds=is_list(outline, parent))
        elif token["name"]:
            read_start_tag(outline, token)
        elif token["cdata"] is not None:
            outline.open(Element(CDATA, "inline", parent.translated, keeps_space=parent.keeps_space), CDATA)
            outline.add("text", token["cdata"])
            outline.close(CDATA_END)
        elif source == "<":
            raise ill_formed(outline.line, 'a "<" starts no complete tag (in text, write it as &lt;)')
        else:
            outline.add("anchor" if token["aside"] else "edge", source)
        outline.line += source.count("\n")
    if (unclosed := outline.stack[-1]).name:
        raise ill_formed(outline.pieces[unclosed.start].line, f"<{unclosed.name[:50]}> is never closed")
    return outline.rewrite(translate, ENTITIES)


def read_start_tag(outline: Outline, token: regex.Match[str]) -> None:
    attributes = dict(ATTRIBUTE.findall(token["attributes"]))
    wish = attributes.get("its:translate", attributes.get("translate"))
    element = outline.element(token["name"], wish, code=token["name"].rpartition(":")[2] in CODE)
    if space := attributes.get("xml:space"):
        element.keeps_space = space == "preserve"
    if token["empty"]:  # a placeholder or a line break, for all we know, so the words beside it must stay apart
        outline.add("edge" if element.flow == "block" else "object", token[0])
    else:
        outline.open(element, token[0])


def is_list(outline: Outline, element: Element) -> bool:
    """Whether an element holds several others and no text, not even a space between two words."""
    if element.flow == "joined" or outline.last_edge > element.start:
        return False
    children = [outline.pieces[index] for index in outline.children(element.start + 1, len(outline.pieces))]
    if any(child.letters or child.source == " " for child in children):
        return False
    return sum(child.kind == "open" and not child.joined for child in children) > 1


def ill_formed(line: int, cause: str) -> BadRequest:
    return BadRequest(f"The XML is not well formed at line {line}: {cause}. Correct it, or send it as HTML.")
