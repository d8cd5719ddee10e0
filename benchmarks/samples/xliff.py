"""XLIFF 1.2, with an inline code in each unit."""

from html import escape
from pathlib import Path


def make(path: Path, sentences: list[str]) -> None:
    parts = (escape(sentence).partition(" ") for sentence in sentences)
    units = "".join(
        f'<trans-unit id="{number}"><source><g id="1">{first}</g> {rest}</source></trans-unit>\n'
        for number, (first, _, rest) in enumerate(parts)
    )
    path.write_text(
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">\n'
        f'<file original="app" datatype="plaintext" source-language="en"><body>\n{units}</body></file>\n</xliff>\n',
        "utf-8",
    )
