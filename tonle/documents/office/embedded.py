"""Finds the pictures, objects and the like in a Word, PowerPoint or Excel file, by the references between its parts."""

from collections import Counter

from tonle.documents.io.archive import Archive
from tonle.documents.io.embedded import EmbeddedKind, kind_of, warn_of_embedded
from tonle.documents.office.relationships import Relationships

_KINDS_BY_LINK: dict[str, EmbeddedKind] = {
    "image": "picture",
    "oleObject": "object",
    "package": "object",
    "aFChunk": "imported",
    "audio": "recording",
    "video": "recording",
    "media": "recording",
    "control": "control",
    "ctrlProp": "control",
}
# A theme's pictures are textures, a list's are bullets, and a chart's workbook has a warning of its own.
_IGNORED_OWNERS = ("theme+xml", "themeOverride+xml", "numbering+xml", "chart+xml", "chartex+xml")
# Office 2007 kept ink inside a shape, and not in a part of its own.
_OLD_INK = b"<o:ink "
_HOLDERS_OF_OLD_INK = ("vmlDrawing", "wordprocessingml.document.main+xml")
_METAFILES = (".emf", ".wmf")


def warn_of_embedded_parts(archive: Archive, types: dict[str, str]) -> None:
    """Name what was copied and may hold words. A picture that is shown many times counts once."""
    if archive.document.collecting:
        return
    kinds = _embedded_parts(archive, types)
    counts = Counter(kinds.values())
    # Objects and controls are shown by a metafile each, which is no picture of the author's.
    metafiles = [part for part, kind in kinds.items() if kind == "picture" and part.lower().endswith(_METAFILES)]
    counts["picture"] -= min(len(metafiles), counts["object"] + counts["control"])
    for part, content_type in types.items():
        if content_type.endswith(_HOLDERS_OF_OLD_INK):
            counts["ink"] += sum(block.count(_OLD_INK) for block in archive.blocks(part))
    warn_of_embedded(archive.document, counts.elements())


def _embedded_parts(archive: Archive, types: dict[str, str]) -> dict[str, EmbeddedKind]:
    relationships = Relationships(archive)
    kinds: dict[str, EmbeddedKind] = {}
    for owner, owner_type in types.items():
        if owner_type.endswith(_IGNORED_OWNERS):
            continue
        for link in relationships.links(owner):
            target_type = types[link.target]
            if kind_of(target_type) == "ink":
                kinds[link.target] = "ink"
            elif link.kind in _KINDS_BY_LINK and "svg" not in target_type:  # an SVG comes with a PNG of itself
                kinds[link.target] = _KINDS_BY_LINK[link.kind]
    return kinds
