"""Pandoc reads [Some heading] as a link to that heading, which holds only while both have the same words."""

import regex

from tonle.documents.markdown.page import Page
from tonle.documents.markdown.slugs import PANDOC
from tonle.tasks import interruptible

_REFERENCE = regex.compile(r"\[([^\[\]]++)\](?!\(|\[[^\]])")  # [label], but not the words of [words](a) or [words][a]
_LINE_END = regex.compile(r"\r\n|\r|\n|\Z")


def define_heading_references(page: Page) -> str:
    """Link definitions to end a page with, for the headings that it refers to by their words."""
    if "[" not in page.text:
        return ""
    undefined = {" ".join(label.split()).casefold() for label in _REFERENCE.findall(page.text)} - page.labels
    if page.dialect != "pandoc":  # One word in brackets, as in "tool [options]", is a heading's only by chance.
        lines = {line.strip("# \t").casefold() for line in page.text.splitlines()}
        undefined = {label for label in undefined & lines if " " in label}
    if not undefined:
        return ""
    definitions = []
    inside = []  # the events since a heading's start
    for event in interruptible(page.events()):
        if event.name != "Heading":
            inside.append(event)
        elif event.phase == "Start":
            inside = [event]
        elif len(inside) > 1:
            label = " ".join(page.data[inside[1].start : inside[-1].end].decode().split())
            if label.casefold() in undefined:
                undefined.remove(label.casefold())
                words = "".join(part.detail for part in inside if part.name in ("Text", "Code"))
                definitions.append(f"[{label}]: #{inside[0].detail['id'] or PANDOC.slug(words)}")
    line_end = _LINE_END.findall(page.text)[0] or "\n"
    return line_end.join(["", "", *definitions, ""]) if definitions else ""
