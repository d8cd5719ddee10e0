"""Paragraphs of three sentences, each with its first word in bold."""

from html import escape
from pathlib import Path

from benchmarks.samples._office import SCHEMAS, Part, in_threes, package


def make(path: Path, sentences: list[str]) -> None:
    body = "".join(paragraph(" ".join(group)) for group in in_threes(sentences))
    xml = f'<w:document xmlns:w="{SCHEMAS}wordprocessingml/2006/main"><w:body>{body}</w:body></w:document>'
    package(path, [Part("word/document.xml", "wordprocessingml.document.main", xml)])


def paragraph(text: str) -> str:
    first, space, rest = escape(text).partition(" ")
    bold = f"<w:r><w:rPr><w:b/></w:rPr><w:t>{first}</w:t></w:r>"
    return f'<w:p>{bold}<w:r><w:t xml:space="preserve">{space}{rest}</w:t></w:r></w:p>'
