"""Small corrections to a sound translation: how it ends, its spacing, and the letter case of copied words."""

import re

import regex

from tonle.text.characters import has_any
from tonle.text.edits import Edit
from tonle.text.khmer import khmer
from tonle.text.scripts import is_spaced

_ENDING = regex.compile(r"""(?P<stop>\ ?[.។៕!?…,;:៖]*)[\s"'”’»)\]]*$""", regex.REVERSE)
_KHMER = re.compile(khmer.LETTER)
_KHMER_RUN = regex.compile(f"{khmer.LETTER}+")
# Spacing can only be wrong at one of these signs, and is right at a last ។ that follows no space.
_MAY_BE_MISSPACED = re.compile(r"[។៕៖«»“”\u200b](?!(?<=[^ ]។)\Z)")
_STRAY_SPACE = regex.compile(
    r" +(?=[។៕៖»”])"  # before a stop or a closing quote
    r"|(?<=[«“]) +"  # after an opening quote
    r"|\u200b+"
)
_SPACE_BEFORE_STOP = regex.compile(r"(?<=[^\s.]) (?=[.,](?:\s|$)(?!\.))")  # "X1 ." but not "well . . ."
_MISSING_SPACE = regex.compile(r"(?<=[។៕៖])(?=[\w«“(])(?!ល ?។)")  # after a stop, but not inside ។ល។ ("etc.")
# What may end or start a sentence with no space beside it.
_MAY_TOUCH = regex.compile(r"[\p{Khmr}\p{Thai}\p{Laoo}\p{Mymr}\p{Hani}\p{Hira}\p{Kana}\u200b。！？.!?]")
_ENDS_WORD = regex.compile(r"""[\w\p{Cs}.!?,;:។៕៖"”»)]""")
_STARTS_WORD = regex.compile(r"""[\w\p{Cs}"“„«(]""")
_BULLET = regex.compile(r"[-–•*] +(?=\p{L})")
_LATIN_LETTER = regex.compile(r"\p{Latin}")
_ASCII_WORD = re.compile("[A-Za-z]+")
_LATIN_WORD = regex.compile(r"\p{Latin}+")


def mend_ending(source: str, translation: str, language: str, partial: bool) -> list[Edit]:
    """Make a Khmer translation, or that of a `partial` sentence, end as its source does.

    Models end everything like a sentence, even a label or a clause.
    """
    in_khmer = language == "km" and bool(_KHMER.search(translation))
    if not (in_khmer or partial):
        return []
    source_ending = _ENDING.search(source)
    ending = _ENDING.search(translation)
    assert source_ending and ending  # it can match nothing
    wanted = source_ending["stop"].strip()
    written = ending["stop"].strip()
    if written not in ("", ".", "។", "៕") or translation.endswith("។ល។"):
        return []
    if wanted in (".", "។", "៕"):
        if not in_khmer or written in ("។", "៕"):
            return []
        if written:
            return [Edit(*ending.span("stop"), "។")]
        return [Edit(len(translation), len(translation), "។")]
    if wanted == "៖" and not in_khmer:
        wanted = ":"
    if written or source.endswith(wanted):
        return [Edit(*ending.span("stop"), wanted)]
    return []


def drop_added_bullet(source: str, translation: str) -> list[Edit]:
    """Remove a list's mark that the source lacks. Models learn it from subtitles, and Markdown would obey it."""
    bullet = _BULLET.match(translation)
    return [Edit(0, bullet.end(), "")] if bullet and source[0].isalpha() else []


def mend_stop_spaces(source: str, translation: str) -> list[Edit]:
    """Remove spaces before full stops and commas, unless the source has them. Models often leave one after a mask."""
    if " ." not in translation and " ," not in translation:
        return []
    if _SPACE_BEFORE_STOP.search(source):
        return []
    return [Edit(*match.span(), "") for match in _SPACE_BEFORE_STOP.finditer(translation)]


def mend_khmer_spaces(translation: str) -> list[Edit]:
    """Space Khmer punctuation as it is written: nothing before a stop or inside quotes, and a space after a stop."""
    if not _MAY_BE_MISSPACED.search(translation):
        return []
    stray = [Edit(*match.span(), "") for match in _STRAY_SPACE.finditer(translation)]
    missing = [Edit(*match.span(), " ") for match in _MISSING_SPACE.finditer(translation)]
    return sorted(stray + missing)


def mark_khmer_words(translation: str) -> list[Edit]:
    """Put zero-width spaces between words, where a line may wrap."""
    edits = []
    for run in _KHMER_RUN.finditer(translation):
        position = run.start()
        for word in khmer.words(run[0])[:-1]:
            position += len(word)
            if translation[position] != "ៗ":  # the sign that repeats a word stays with it
                edits.append(Edit(position, position, khmer.ZERO_WIDTH_SPACE))
    return edits


def drop_word_breaks(translation: str, verbatim: list[str]) -> list[Edit]:
    """Remove the zero-width spaces that were left between a source's words, but none inside the verbatim texts."""
    kept = sorted({text for text in verbatim if khmer.ZERO_WIDTH_SPACE in text}, key=len, reverse=True)
    pattern = "|".join([*map(re.escape, kept), f"({khmer.ZERO_WIDTH_SPACE})"])
    return [Edit(*match.span(), "") for match in re.finditer(pattern, translation) if match[1]]


def restore_case(source: str, translation: str) -> list[Edit]:
    """Give copied Latin words the source's capitals, which a model that reads lower case can only guess."""
    if not has_any(translation, _LATIN_LETTER):
        return []
    words = _ASCII_WORD.findall(source) if source.isascii() else _LATIN_WORD.findall(source)
    spelled_alike = set(words)
    others = [match for match in _LATIN_WORD.finditer(translation) if match[0] not in spelled_alike]
    if not others:
        return []
    first_spellings = {word.lower(): word for word in reversed(words)}
    edits = []
    for match in others:
        if spelling := first_spellings.get(match[0].lower()):
            edits.append(Edit(*match.span(), spelling))
    return edits


def joiner(source_boundary: str, left: str, right: str) -> str:
    """The space, if any, that two translations need between them where their sources had none.

    `source_boundary` is the last character of the one source and the first of the other.
    """
    sources_touch = source_boundary.strip() == source_boundary
    if not (sources_touch and _MAY_TOUCH.search(source_boundary)):
        return ""
    left = left.rstrip(khmer.ZERO_WIDTH_SPACE)
    if not (_ENDS_WORD.match(left[-1:]) and _STARTS_WORD.match(right)):
        return ""
    return " " if is_spaced(left[-1]) or is_spaced(right[0]) else ""
