"""What the formats share: deciding what a paragraph's runs in legacy fonts say, and the fonts that replace those."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Literal, NamedTuple

from tonle.documents.document import Document
from tonle.documents.io.elements import Element
from tonle.documents.io.legacy_spelling import is_unicode_khmer
from tonle.documents.office.fonts import office_language
from tonle.text.khmer import limon
from tonle.text.khmer.legacy_fonts import legacy_family

KHMER = office_language("km")
KHMER_FONT = KHMER.font or ""
LATIN_FONT = "Arial"  # for the translation. Every system has it, or a font of the same widths

# Limon's letters are small for their size. Public laws set it at 22 or 24 points, beside Latin text at 12.
_LIMON_SCALE = 0.5
_SMALLEST_POINTS = 10  # a judgement: the smallest usual body text. Nothing is shrunk below it

_LATIN_LETTER = re.compile("[A-Za-z]")
_HIDDEN = "Hidden"  # added to an element's name


class FontText(NamedTuple):
    font: str
    text: str


class Reading(NamedTuple):
    """What to do with a run.

    ordinary: nothing.
    converted: give it `text`, the new fonts and a smaller size.
    mislabelled: give it only the new fonts. Its font is named like a legacy one, but its text is ordinary.
    unreadable: keep it from being translated.
    """

    kind: Literal["ordinary", "converted", "mislabelled", "unreadable"]
    text: str


def read_runs(document: Document, runs: Iterable[FontText]) -> list[Reading]:
    """A reading for each run of a paragraph. Neighbours are read together, since a syllable may be cut between them."""
    readings = []
    for family, neighbours in groupby(_with_mu_in_limon(runs), lambda run: legacy_family(run.font)):
        stretch = list(neighbours)
        pieces = [run.text for run in stretch]
        text = "".join(pieces)
        if family is None:
            readings += [Reading("ordinary", piece) for piece in pieces]
        elif is_unicode_khmer(text):
            readings += [Reading("mislabelled", piece) for piece in pieces]
        elif family == "limon" and not limon.is_limon(text):
            readings += [Reading("mislabelled", piece) for piece in pieces]
            document.warn("Some text in a Limon font spells no Khmer, so it was read as Latin letters.", "check_file")
        elif family == "limon":
            readings += [Reading("converted", piece) for piece in limon.pieces_to_unicode(pieces)]
            if text.strip():
                _warn_of_conversion(document)
        else:
            readings += [Reading("unreadable", piece) for piece in pieces]
            _warn_of_unreadable(document, stretch)
    return readings


def read_text(document: Document, font: str, text: str) -> Reading:
    """The reading of a text that is all in one font."""
    return read_runs(document, [FontText(font, text)])[0]


def names_legacy_font(root: Element | None, *names: str) -> bool:
    """Whether an element of one of these names has a legacy font as an attribute. This spares most files the rest."""
    if root is None:
        return False
    values = {value for element in root.iter(*("{*}" + name for name in names)) for value in element.values()}
    return any(legacy_family(str(value)) for value in values)


def unicode_size(size: str, units_a_point: int = 1) -> float | None:
    """The size at which a Unicode font looks like Limon at `size`, in the same units. None if that is no number."""
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]*)?", size):
        return None
    old = float(size)
    return max(old * _LIMON_SCALE, min(old, _SMALLEST_POINTS * units_a_point))


@contextmanager
def hiding(elements: Iterable[Element]) -> Iterator[None]:
    """Rename elements for a while. A format takes what it does not know for an object, and leaves it as it is."""
    tags = {element: element.tag for element in elements}
    for element, tag in tags.items():
        element.tag = tag + _HIDDEN
    yield
    for element, tag in tags.items():
        element.tag = tag


def _with_mu_in_limon(runs: Iterable[FontText]) -> Iterator[FontText]:
    """The runs, with a lone μ in the Limon font before it. Word may give ្ម's code a Greek font."""
    font = ""
    for run in runs:
        if run.text != "μ" or legacy_family(font) != "limon":
            font = run.font
        yield FontText(font, run.text)


def _warn_of_conversion(document: Document) -> None:
    document.warn(
        "Text in Limon fonts was read as Khmer, and now has a Unicode font and a size to match. Check the layout.",
        "check_file",
    )


def _warn_of_unreadable(document: Document, runs: list[FontText]) -> None:
    for font in dict.fromkeys(run.font for run in runs if _LATIN_LETTER.search(run.text)):
        document.warn(
            f"Text in the legacy Khmer font {font} was not translated. Convert it to Unicode, and send the file again."
        )
