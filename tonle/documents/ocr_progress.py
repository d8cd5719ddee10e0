"""The files in a job's progress folder that hold its pages' OCR. Their names say how far the reading has come."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

PAGE_FILES = "ocr-*"
_NAME = re.compile(r"ocr-\w+-(\d+)-of-(\d+)-(text|none)")


class OcrProgress(NamedTuple):
    read: list[int]  # the pages on which OCR found text
    page: int  # the last that it has looked at, or 0
    pages: int  # in the file


def page_file(progress: Path, digest: str, number: int, pages: int, has_text: bool) -> Path:
    """`digest` is the file's, since a job may be a ZIP of several."""
    return progress / f"ocr-{digest}-{number}-of-{pages}-{'text' if has_text else 'none'}"


def ocr_progress(names: Iterable[str]) -> OcrProgress:
    matches = [match for match in map(_NAME.fullmatch, names) if match]
    read = sorted(int(match[1]) for match in matches if match[3] == "text")
    page, pages = max(((int(match[1]), int(match[2])) for match in matches), default=(0, 0))
    return OcrProgress(read, page, pages)
