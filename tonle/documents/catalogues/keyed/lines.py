"""What the formats that are written in lines share."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tonle.documents.catalogues.keyed.tree import Node
from tonle.errors import Unreadable
from tonle.tasks import checkpoint

LINE_END = re.compile(r"\r\n?|\n")
_SURROGATE = re.compile("[\ud800-\udfff]")


def line_end_of(source: str) -> str:
    """The first line end in a text, or a line feed."""
    found = LINE_END.search(source)
    return found[0] if found else "\n"


def error_at(name: str, source: str, position: int, cause: str) -> Unreadable:
    line = 1 + len(LINE_END.findall(source, 0, position))
    return Unreadable(f"{name}, line {line}, {cause}")


def matches_from(entry: re.Pattern[str], source: str, position: int) -> Iterator[re.Match[str]]:
    """The entries that follow one another from a position on, with nothing between them."""
    while found := entry.match(source, position):
        checkpoint()
        yield found
        position = found.end()


def join_surrogates(text: str) -> str:
    """The text with the halves of each surrogate pair joined. Raises UnicodeError for a half that is alone."""
    if not _SURROGATE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16")


def on_its_own_line(node: Node, line_end: str) -> Node:
    """An entry of another file, fit to follow any entry of a file with this line end."""
    lead = node.lead if LINE_END.match(node.lead) else line_end + node.lead
    return replace(node, lead=LINE_END.sub(line_end, lead))
