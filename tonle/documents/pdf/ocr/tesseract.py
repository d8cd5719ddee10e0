"""The `tesseract` program, which is given pictures of single lines."""

import io
import os
import subprocess
from functools import cache
from typing import NamedTuple

from babel.core import get_global
from PIL import Image

from tonle.errors import Unreadable
from tonle.languages import language_name
from tonle.processes.lifetime import follow_parent
from tonle.text.scripts import script_of

_LONGEST_RUN = 300  # seconds for a page. A judgement: a hundred times the usual
_MOST_GUESSED = 3  # languages for a file whose own is not stated. Each one costs time, and they confuse each other
_ONE_LINE = "7"  # a page segmentation mode
_WORD_LEVEL = "5"
_OWN_NAMES = {"zh": "chi_sim", "nb": "nor", "no": "nor", "tl": "fil"}  # the others are those of ISO 639-2


class Word(NamedTuple):
    text: str
    left: int
    right: int
    confidence: float  # from 0 to 1


class NotInstalled(Exception):
    """Its message says what to install."""


def languages_for(source: str | None) -> list[str]:
    """Tesseract's names for the languages to read. Documents in other scripts have English words too."""
    installed = _installed()
    if source:
        wanted = _OWN_NAMES.get(source) or _three_letter_code(source, installed)
        if wanted not in installed:
            raise NotInstalled(_advice(f"Tesseract with its data for {language_name(source)}", [wanted]))
        return [wanted, "eng"] if script_of(source) != "Latn" and "eng" in installed else [wanted]
    usual = [name for name in ("khm", "eng") if name in installed]
    others = [name for name in installed if name not in usual]
    if not installed:
        raise NotInstalled(_advice("Tesseract with its data for the file's language", ["eng", "khm"]))
    return usual + others if len(installed) <= _MOST_GUESSED else usual or others[:_MOST_GUESSED]


def read_lines(lines: list[Image.Image], languages: list[str]) -> list[list[Word]]:
    """The words in each picture."""
    words: list[list[Word]] = [[] for _ in lines]
    if not lines:
        return words
    pictures = io.BytesIO()
    lines[0].save(pictures, "TIFF", save_all=True, append_images=lines[1:], dpi=(300, 300))
    options = ["-l", "+".join(languages), "--psm", _ONE_LINE, "-c", "tessedit_create_tsv=1", "-c", "tessedit_do_invert=0"]
    for row in _run(["stdin", "stdout", *options], pictures.getvalue()).split("\n"):
        if row.startswith(_WORD_LEVEL):
            _, picture, _, _, _, _, left, _, width, _, confidence, text = row.split("\t", 11)
            if text.strip():
                word = Word(text.strip(), int(left), int(left) + int(width), max(float(confidence), 0) / 100)
                words[int(picture) - 1].append(word)
    return words


def _three_letter_code(language: str, installed: list[str]) -> str:
    aliases = get_global("language_aliases")
    codes = [code for code, short in aliases.items() if len(code) == 3 and short == language] or [language]
    return next((code for code in codes if code in installed), codes[0])


def _advice(what: str, names: list[str]) -> str:
    packages = " ".join(f"tesseract-ocr-{name.replace('_', '-')}" for name in names)
    return f"Install {what} where jobs run (on Debian or Ubuntu: apt install {packages})"


@cache
def _installed() -> list[str]:
    try:
        _, *names = _run(["--list-langs"], b"").splitlines()
    except (FileNotFoundError, PermissionError):
        return []
    return [name for name in names if name not in ("osd", "equ") and "/" not in name]


def _run(arguments: list[str], data: bytes) -> str:
    """Run it. It inherits this process's memory cap, and the kernel kills it if this process dies."""
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}  # its threads spin, and pages are read side by side anyway
    try:
        done = subprocess.run(
            ["tesseract", *arguments],
            input=data,
            capture_output=True,
            env=environment,
            timeout=_LONGEST_RUN,
            preexec_fn=follow_parent,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise Unreadable(f"Tesseract took over {_LONGEST_RUN} s for one page. Scan the document again.") from None
    return done.stdout.decode()
