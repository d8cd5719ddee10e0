"""Writes the zip of an Office file."""

import posixpath
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

SCHEMAS = "http://schemas.openxmlformats.org/"
LINKS = SCHEMAS + "officeDocument/2006/relationships"


class Part(NamedTuple):
    name: str  # its last word, such as sheet1, is the id that its owner knows it by
    kind: str  # a content type, or the end of a standard one
    xml: str
    owner: str = ""
    relation: str = "officeDocument"


def package(path: Path, parts: list[Part]) -> None:
    types = '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    links: dict[str, list[str]] = {}
    with ZipFile(path, "w", ZIP_DEFLATED) as file:
        for name, kind, xml, owner, relation in parts:
            file.writestr(name, f'<?xml version="1.0" encoding="UTF-8"?>{xml}')
            kind = kind if "/" in kind else f"application/vnd.openxmlformats-officedocument.{kind}+xml"
            types += f'<Override PartName="/{name}" ContentType="{kind}"/>'
            target = posixpath.relpath("/" + name, "/" + posixpath.dirname(owner))
            link = f'<Relationship Id="{Path(name).stem}" Type="{LINKS}/{relation}" Target="{target}"/>'
            links.setdefault(owner, []).append(link)
        for owner, entries in links.items():
            folder, name = posixpath.split(owner)
            xml = f'<Relationships xmlns="{SCHEMAS}package/2006/relationships">{"".join(entries)}</Relationships>'
            file.writestr(posixpath.join(folder, f"_rels/{name}.rels"), xml)
        file.writestr("[Content_Types].xml", f'<Types xmlns="{SCHEMAS}package/2006/content-types">{types}</Types>')


def in_threes(sentences: list[str]) -> list[list[str]]:
    return [sentences[start : start + 3] for start in range(0, len(sentences), 3)]
