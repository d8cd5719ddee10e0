"""How the parts of an Office file refer to each other. Their names say nothing certain about their order."""

import posixpath
import re
from typing import NamedTuple
from urllib.parse import unquote

from tonle.documents.io.archive import Archive
from tonle.documents.io.elements import Element


def main_part(content_types: dict[str, str], main_type: re.Pattern[str]) -> str | None:
    """The first part of that content type: the document, presentation or workbook itself."""
    return next((part for part, content_type in content_types.items() if main_type.search(content_type)), None)


class Link(NamedTuple):
    id: str
    kind: str  # the last word of its type, such as "image"
    target: str


class Relationships:
    """Follows the references in an archive's `.rels` parts."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._parts = {unquote(part).lower(): part for part in archive.names}

    def of(self, part: str) -> dict[str, str]:
        """The parts that one refers to, by id."""
        return {link.id: link.target for link in self.links(part)}

    def target(self, part: str | None, kind: str) -> str | None:
        """The first part of a kind, such as "theme", that one refers to."""
        links = self.links(part) if part else []
        return next((link.target for link in links if link.kind == kind), None)

    def links(self, part: str) -> list[Link]:
        """A part's references to other parts of the archive."""
        folder, name = posixpath.split(part)
        listing = self._find(folder, f"_rels/{name}.rels")
        if not listing:
            return []
        links = []
        for relationship in self._archive.parse(listing).iterchildren("{*}*"):
            if target := self._find(folder, relationship.get("Target", "")):
                kind = relationship.get("Type", "").rpartition("/")[2]
                links.append(Link(relationship.get("Id", ""), kind, target))
        return links

    def listed(self, part: str, root: Element, path: str) -> dict[str, Element]:
        """The slides or sheets that a main part lists at `path`, in order, each with the element that lists it."""
        targets = self.of(part)
        entries = {}
        for entry in root.iterfind(path):
            for attribute, value in entry.items():
                is_relationship = str(attribute).endswith("}id")  # r:id. A slide also has an id with no namespace
                if is_relationship and value in targets:
                    entries[targets[str(value)]] = entry
        return entries

    def _find(self, folder: str, target: str) -> str | None:
        """The part that a relative or absolute target names, in any case, and percent-encoded or not."""
        path = posixpath.normpath(posixpath.join("/", folder, target))
        return self._parts.get(unquote(path).lower().lstrip("/"))
