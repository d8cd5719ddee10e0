"""What is put into a sample: pieces of its syntax, the names that its parser looks for, and odd values."""

import ast
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from tonle.documents.formats import FORMATS

INSIDE = "…"  # where a pair encloses something
SERIAL = "§"  # a number that differs between copies of a piece
_VISIBLE_WHITE_SPACE = str.maketrans("⏎␍⇥", "\n\r\t")
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]{0,30}")  # fldChar, trans-unit

# Characters that cannot be seen in pieces.txt. Some end a line only for str.splitlines, and some stand in for tags.
_UNSEEN = " \0\x0b\x0c\x1b\x1c\x7f\x85\xa0\xad\u0301\u200b\u200d\u2028\u202e\u3000\ue000\ufeff\ufff9\ufffb\ufffc\uffff"
# For attributes and numbers. Python refuses to convert more than 4,300 digits.
ODD_VALUES = ["", " ", "0", "1", "-1", "1.5", "1e999", "nan", "²", "١", "4000000000", "9" * 400, "9" * 5000, "true"]
ODD_VALUES += [
    "A0",
    "A1:",
    "B2:A1",
    "A1:XFD1048576",
    "ZZZZZZZ9",
    "$",
    "..",
    "/",
    "../../a",
    "%00",
    "//[",
    "a b",
    "12pt",
]


@cache
def text_pieces(suffix: str) -> list[list[str]]:
    """The pieces for any text, the unseen characters, and the pieces of each syntax that such a file may hold."""
    own = [pieces for heading, pieces in _sections().items() if suffix in heading and heading[0] != "elements"]
    return [_sections()["any",], list(_UNSEEN), *own]


def element_pieces(suffix: str) -> list[str]:
    """Whole elements of a format that is read as a tree."""
    return _sections().get(("elements", "of", suffix), ["<a>…</a>"])


def names_in_pieces(suffix: str) -> list[str]:
    return _NAME.findall(" ".join(element_pieces(suffix)))


@cache
def names_in_parser(suffix: str) -> list[str]:
    """The words in the strings of a format's source, among which are the elements and attributes that it reads."""
    module = FORMATS[suffix].module if suffix in FORMATS else "markup.xml"
    folder = Path(find_spec(f"tonle.documents.{module}").origin).parent
    names = set()
    for path in folder.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and not node.value.strip().endswith("."):
                names.update(_NAME.findall(node.value))
    return sorted(names)


@cache
def _sections() -> dict[tuple[str, ...], list[str]]:
    _, *sections = Path(__file__).with_suffix(".txt").read_text("utf-8").split("\n==== ")
    pieces = {}
    for section in sections:
        heading, *lines = section.strip().split("\n")
        written = " ¦ ".join(lines).split(" ¦ ")
        pieces[tuple(heading.split())] = [piece.translate(_VISIBLE_WHITE_SPACE) for piece in written]
    return pieces
