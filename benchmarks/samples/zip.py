"""A ZIP of small pages."""

from html import escape
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

_SENTENCES_A_PAGE = 100


def make(path: Path, sentences: list[str]) -> None:
    with ZipFile(path, "w") as archive:
        for start in range(0, len(sentences), _SENTENCES_A_PAGE):
            body = "".join(f"<p>{escape(sentence)}</p>" for sentence in sentences[start : start + _SENTENCES_A_PAGE])
            archive.writestr(ZipInfo(f"pages/{start}.html"), f"<html><body>{body}</body></html>", ZIP_DEFLATED)
