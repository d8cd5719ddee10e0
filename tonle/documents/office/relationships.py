"""How the parts of an Office file refer to each other. Their names say nothing certain about their order."""

import posixpath
from urllib.parse import unquote

from tonle.documents.io.archive import Archive, Element


class Relationships:
    def __init__(self, archive: Archive) -> None:
        self._archive, self._parts = archive, {unquote(part).lower(): part for part in archive.names}

    def of(self, part: str) -> dict[str, str]:
        """The parts that one refers to, by id."""
        folder, name = posixpath.split(part)
        listing = self._find(folder, f"_rels/{name}.rels")
        entries = self._archive.parse(listing).iterchildren("{*}*") if listing else ()
        return {each.get("Id", ""): found for each in entries if (found := self._find(folder, each.get("Target", "")))}

    def listed(self, part: str, root: Element, path: str) -> dict[str, Element]:
        """The slides or sheets that a main part lists, in order."""
        targets = self.of(part)
        links = (
            (each, str(id)) for each in root.iterfind(path) for key, id in each.items() if str(key).endswith("}id")
        )
        return {targets[id]: each for each, id in links if id in targets}

    def _find(self, folder: str, target: str) -> str | None:
        return self._parts.get(unquote(posixpath.normpath(posixpath.join("/", folder, target))).lower().lstrip("/"))
