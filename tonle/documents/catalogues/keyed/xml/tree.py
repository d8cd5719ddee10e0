"""Reading XML as a tree of messages. A format picks the elements that are entries, and all else stays between them."""

from dataclasses import dataclass, field

from tonle.documents.catalogues.keyed.tree import Key, Node, Shape
from tonle.documents.markup.errors import as_unreadable
from tonle.documents.markup.xml import attributes_of, well_formed_tokens
from tonle.errors import Unreadable

_MAX_DEPTH = 64  # A judgement: several times as deep as these files nest. It bounds the recursion.


@dataclass(slots=True)
class Element:
    """An element, and where it is in the file's text."""

    name: str
    attributes: dict[str, str]
    source: str = field(repr=False)  # of the whole file
    start: int
    content_start: int
    content_end: int
    end: int
    children: list["Element"] = field(default_factory=list)

    @property
    def content(self) -> str:
        return self.source[self.content_start : self.content_end]

    def child(self, name: str) -> "Element | None":
        return next((child for child in self.children if child.name == name), None)


@dataclass(slots=True)
class Entry(Node):
    """An element as a node.

    A text is written with its tags, so that a previous translation keeps the attributes that it depends on. Its `text`
    is its content as the file has it.
    """

    element: Element = field(kw_only=True)
    before: str = ""  # what is written before its text: <string name="a">
    after: str = ""
    is_message: bool = True  # False of a value that only a person may change for a language, such as a size
    is_format_string: bool = False  # is known to be one, even if it has no argument

    def with_text(self, content: str) -> str:
        return self.before + content + self.after


def parse_xml(source: str, name: str) -> Element | None:
    """The root element, if there is one. `name` says where the text is from, for errors."""
    top = Element("", {}, source, 0, 0, 0, 0)
    stack = [top]
    with as_unreadable(name):
        for token in well_formed_tokens(source):
            if token["end"]:
                element = stack.pop()
                element.content_end, element.end = token.span()
            elif token["name"]:
                start, end = token.span()
                element = Element(token["name"], attributes_of(token), source, start, end, end, end)
                stack[-1].children.append(element)
                if not token["empty"]:
                    stack.append(element)
                if len(stack) > _MAX_DEPTH:
                    raise Unreadable(f"{name} nests elements more than {_MAX_DEPTH} levels deep. Flatten it.")
    if len(top.children) > 1:
        raise Unreadable(f"{name} has more than one root element. Make a file of each.")
    return top.children[0] if top.children else None


def text_entry(key: Key, element: Element, value: Element | None = None, *, is_message: bool = True) -> Entry:
    """An entry whose text is the element's content, or that of the `value` inside it."""
    value = value or element
    source = element.source
    return Entry(
        key,
        "text",
        lead="",
        written=source[element.start : element.end],
        text=value.content,
        element=element,
        before=source[element.start : value.content_start],
        after=source[value.content_end : element.end],
        is_message=is_message,
    )


def fixed_entry(key: Key, element: Element) -> Entry:
    """An entry that is the same in every language."""
    return Entry(key, "other", "", element.source[element.start : element.end], element=element)


def container_entry(key: Key, shape: Shape, element: Element, children: list[Entry]) -> Entry:
    """An entry that holds others. What stands between them becomes their leads."""
    source = element.source
    position = element.content_start
    for child in children:
        child.lead = source[position : child.element.start]
        position = child.element.end
    opening = source[element.start : element.content_start]
    closing = source[position : element.end]
    return Entry(key, shape, "", opening, children=list(children), closing=closing, element=element)


def entries_in(node: Node) -> list[Entry]:
    """A node's children, with their own type."""
    return [child for child in node.children if isinstance(child, Entry)]
