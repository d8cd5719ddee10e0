"""The `tesseract` program, which is given pictures of single lines."""

import io
import os
import signal
import statistics
import subprocess
from functools import cache
from typing import NamedTuple

from babel.core import get_global
from lxml import etree
from PIL import Image

from tonle.errors import Unreadable
from tonle.languages import language_name
from tonle.processes.lifetime import follow_parent
from tonle.text.scripts import script_of

_LONGEST_RUN = 300  # seconds for a page. A judgement: a hundred times the usual
_MOST_GUESSED = 3  # languages for a file whose own is not stated. Each one costs time, and they confuse each other
_CRASHES = (signal.SIGFPE, signal.SIGSEGV, signal.SIGABRT)  # but not a kill from outside
_ONE_LINE = "7"  # a page segmentation mode
# The mean `x_conf` of a word's letters. Measured on scans: in lines that were upside down or Korean, and in clean ones.
_GUESSED = 94.3
_CERTAIN = 99.3
_OWN_NAMES = {"zh": "chi_sim", "nb": "nor", "no": "nor", "tl": "fil"}  # the others are those of ISO 639-2


class Word(NamedTuple):
    text: str
    left: int
    right: int
    confidence: float  # from 0 to 1
    colour: tuple[int, int, int] = (0, 0, 0)
    number_confidence: float = 1.0  # that of the least sure digit or separator, if it has a number


class NotInstalled(Exception):
    """Its message says what to install."""


def mean_confidence(words: list[Word]) -> float:
    return statistics.fmean([word.confidence for word in words], [len(word.text) for word in words]) if words else 0.0


def languages_for(source: str | None) -> list[str]:
    """Tesseract's names for the languages to read. Documents in other scripts have English words too."""
    installed = _installed()
    if source:
        wanted = _OWN_NAMES.get(source) or _three_letter_code(source, installed)
        if wanted not in installed:
            raise NotInstalled(_advice(f"Tesseract with its data for {language_name(source)}", [wanted]))
        return [wanted, "eng"] if script_of(source) != "Latn" and "eng" in installed else [wanted]
    usual: list[str] = [name for name in ("khm", "eng") if name in installed]
    others = [name for name in installed if name not in usual]
    if not installed:
        raise NotInstalled(_advice("Tesseract with its data for the file's language", ["eng", "khm"]))
    return usual + others if len(installed) <= _MOST_GUESSED else usual or others[:_MOST_GUESSED]


def read_lines(lines: list[Image.Image], languages: list[str]) -> list[list[Word]]:
    """The words in each picture. One on which Tesseract crashes, as 5.3 does on some parts of charts, has none."""
    if not lines:
        return []
    try:
        return _read_in_one_run(lines, languages)
    except subprocess.CalledProcessError as error:
        if -error.returncode not in _CRASHES:
            raise
    if len(lines) == 1:
        return [[]]
    half = len(lines) // 2
    return read_lines(lines[:half], languages) + read_lines(lines[half:], languages)


def _read_in_one_run(lines: list[Image.Image], languages: list[str]) -> list[list[Word]]:
    pictures = io.BytesIO()
    lines[0].save(pictures, "TIFF", save_all=True, append_images=lines[1:], dpi=(300, 300))
    options = ["-l", "+".join(languages), "--psm", _ONE_LINE]
    for setting in ("tessedit_create_hocr=1", "hocr_char_boxes=1", "tessedit_do_invert=0"):
        options += ["-c", setting]
    parser = etree.XMLParser(resolve_entities=False, recover=True)
    report = etree.fromstring(_run(["stdin", "stdout", *options], pictures.getvalue()), parser)
    words: list[list[Word]] = [[] for _ in lines]
    for picture in report.iterfind(".//*[@class='ocr_page']"):
        found = map(_word, picture.iterfind(".//*[@class='ocrx_word']"))
        words[int(_numbers(picture, "ppageno")[0])] = [word for word in found if word.text]
    return words


def _word(element: etree._Element) -> Word:
    """A word of the hOCR report. Its own confidence is its worst letter's, which says little of a long Khmer phrase."""
    letters = element.findall(".//*[@class='ocrx_cinfo']")
    signs = [((letter.text or "").strip(), _numbers(letter, "x_conf")[0]) for letter in letters]
    text = "".join(sign for sign, _ in signs)
    left, _, right, _ = _numbers(element, "bbox")
    mean = statistics.fmean([certainty for _, certainty in signs] or [0])
    word = Word(text, int(left), int(right), _confidence(mean))
    if not _has_digit(text):
        return word
    weakest = min(certainty for sign, certainty in signs if sign in (".", ",") or _has_digit(sign))
    return word._replace(number_confidence=_confidence(weakest))


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _confidence(certainty: float) -> float:
    return min(max((certainty - _GUESSED) / (_CERTAIN - _GUESSED), 0.0), 1.0)


def _numbers(element: etree._Element, name: str) -> list[float]:
    """The values of one of an element's hOCR properties, as in title="bbox 0 0 9 9; x_conf 99.5"."""
    properties = (each.split() for each in element.get("title", "").split(";"))
    return next([float(value) for value in values[1:]] for values in properties if values[:1] == [name])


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
        _, *names = _run(["--list-langs"], b"").decode(errors="replace").splitlines()
    except (FileNotFoundError, PermissionError):
        return []
    return [name for name in names if name not in ("osd", "equ") and "/" not in name]


def _run(arguments: list[str], data: bytes) -> bytes:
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
    except subprocess.CalledProcessError as error:
        if b"Failed loading language" not in error.stderr:
            raise
        raise Unreadable("Tesseract cannot load its language data. Install that again where jobs run.") from None
    return done.stdout
