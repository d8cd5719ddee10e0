"""Small corrections to a sound translation: how it ends, its spacing, and the letter case of copied words."""

from itertools import accumulate

import regex

from tonle.text import khmer
from tonle.text.edits import Edit
from tonle.text.scripts import is_spaced

_ENDING = regex.compile(r"""(?P<stop>\ ?[.។៕!?…,;:៖]*)[\s"'”’»)\]]*$""", regex.REVERSE)
_KHMER = regex.compile(khmer.LETTER)
_KHMER_RUN = regex.compile(f"{khmer.LETTER}+")
_STRAY_SPACE = regex.compile(r" +(?=[។៕៖»”])|(?<=[«“]) +|\u200b+")
_SPACE_BEFORE_STOP = regex.compile(r"(?<=[^\s.]) (?=[.,](?:\s|$)(?!\.))")
_MISSING_SPACE = regex.compile(r"(?<=[។៕៖])(?=[\w«“(])(?!ល ?។)")
_MAY_TOUCH = regex.compile(r"[\p{Khmr}\p{Thai}\p{Laoo}\p{Mymr}\p{Hani}\p{Hira}\p{Kana}\u200b。！？.!?]")
_ENDS_WORD = regex.compile(r"""[\w\p{Cs}.!?,;:។៕៖"”»)]""")
_STARTS_WORD = regex.compile(r"""[\w\p{Cs}"“„«(]""")
_LATIN_WORD = regex.compile(r"\p{Latin}+")


def mend_ending(source: str, translation: str, language: str, partial: bool) -> list[Edit]:
    """Models end everything like a sentence, but a Khmer label or a part of a sentence must not."""
    in_khmer = language == "km" and bool(_KHMER.search(translation))
    if not (in_khmer or partial):
        return []
    theirs, ours = _ENDING.search(source), _ENDING.search(translation)
    assert theirs and ours  # it can match nothing
    wanted, stop = theirs["stop"].strip(), ours["stop"].strip()
    if stop not in ("", ".", "។", "៕") or translation.endswith("។ល។"):
        return []
    if wanted in (".", "។", "៕"):
        if not in_khmer or stop in ("។", "៕"):
            return []
        position = ours.span("stop") if stop else (len(translation), len(translation))
        return [Edit(*position, "។")]
    if wanted == "៖" and not in_khmer:
        wanted = ":"
    return [Edit(*ours.span("stop"), wanted)] if stop or source.endswith(wanted) else []


def mend_stop_spaces(source: str, translation: str) -> list[Edit]:
    """Models often leave a space before the full stop or comma that follows a mask."""
    if (" ." not in translation and " ," not in translation) or _SPACE_BEFORE_STOP.search(source):
        return []
    return [Edit(*match.span(), "") for match in _SPACE_BEFORE_STOP.finditer(translation)]


def mend_khmer_spaces(translation: str) -> list[Edit]:
    stray = [Edit(*match.span(), "") for match in _STRAY_SPACE.finditer(translation)]
    return sorted(stray + [Edit(*match.span(), " ") for match in _MISSING_SPACE.finditer(translation)])


def mark_khmer_words(translation: str) -> list[Edit]:
    """Zero-width spaces between words, where a line may wrap."""
    return [
        Edit(run.start() + end, run.start() + end, khmer.ZERO_WIDTH_SPACE)
        for run in _KHMER_RUN.finditer(translation)
        for end in accumulate(map(len, khmer.words(run[0])[:-1]))
        if run[0][end] != "ៗ"
    ]


def restore_case(source: str, translation: str) -> list[Edit]:
    """A model that reads lower case can only guess the capitals of the Latin words that it copies."""
    copied = list(_LATIN_WORD.finditer(translation))
    spellings: dict[str, list[str]] = {}
    for word in _LATIN_WORD.findall(source) if copied else ():
        spellings.setdefault(word.lower(), []).append(word)
    return [
        Edit(*match.span(), known[0])
        for match in copied
        if (known := spellings.get(match[0].lower())) and match[0] not in known
    ]


def joiner(seam: str, left: str, right: str) -> str:
    """The space that two translations need between them where their sources, which meet at `seam`, had none."""
    if not (
        seam.strip() == seam and _MAY_TOUCH.search(seam) and _ENDS_WORD.match(left[-1:]) and _STARTS_WORD.match(right)
    ):
        return ""
    return " " if is_spaced(left[-1]) or is_spaced(right[0]) else ""
