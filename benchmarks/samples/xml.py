"""An article of paragraphs, each with a stressed word."""

from html import escape
from pathlib import Path


def make(path: Path, sentences: list[str]) -> None:
    parts = (escape(sentence).partition(" ") for sentence in sentences)
    body = "".join(f"  <para><emphasis>{first}</emphasis> {rest}</para>\n" for first, _, rest in parts)
    path.write_text(f'<?xml version="1.0" encoding="UTF-8"?>\n<article>\n{body}</article>\n', "utf-8")
