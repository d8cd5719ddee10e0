"""The Markdown parser, and its events with their places in the source."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pyromark import Markdown, Options

PARSER = Markdown(
    options=Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_HEADING_ATTRIBUTES
    | Options.ENABLE_MATH
    | Options.ENABLE_GFM
)


class Event(NamedTuple):
    """Something that the parser found, such as text, or the start of a link."""

    name: str  # the parser's: "Text", "Link", "Heading" and so on
    phase: str  # "Start" or "End" of something that holds other events, and otherwise ""
    detail: Any
    start: int  # in bytes
    end: int


def events(text: str) -> Iterator[Event]:
    """The parser's events, with ranges that take in all of their source."""
    data = text.encode()
    position = 0
    link_types: list[str] = []  # of the open links and images
    for event, place in PARSER.events_with_range(text, merge_text=True):
        start, end = place["start"], place["end"]
        name, detail = _name_and_detail(event)
        phase = ""
        if name in ("Start", "End"):
            phase = name
            name, detail = _name_and_detail(detail)

        if name in ("Link", "Image"):
            if phase == "Start":
                link_types.append(detail["link_type"])
            elif link_types.pop() == "Collapsed" and not data.endswith(b"[]", 0, end):
                end += len("[]")  # which the parser leaves out of [label][]
        elif name == "Text" and start > position and data[start - 1 : start] == b"\\":
            start -= 1  # the parser leaves out the backslash of an escape
        position = start if phase == "Start" else end
        yield Event(name, phase, detail, start, end)


def _name_and_detail(value: Any) -> tuple[str, Any]:
    """Read either of the parser's forms: "SoftBreak", or {"Text": "Hello"}."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))
