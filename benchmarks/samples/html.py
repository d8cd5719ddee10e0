"""A page of paragraphs, each with a link."""

from html import escape
from pathlib import Path


def make(path: Path, sentences: list[str]) -> None:
    parts = (escape(sentence).partition(" ") for sentence in sentences)
    body = "".join(f'<p><a href="/{n}">{first}</a> {rest}</p>\n' for n, (first, _, rest) in enumerate(parts))
    path.write_text(f'<!DOCTYPE html>\n<html lang="en">\n<body>\n{body}</body>\n</html>\n', "utf-8")
