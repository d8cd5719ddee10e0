"""One spelling for all the ways of typing Khmer that look the same. Unicode's normal forms leave them different.

It is the usual one, which models were mostly trained on: a base, robat, subscripts with ្រ last, a register shifter,
a vowel, and signs.
"""

import re
from collections.abc import Callable
from functools import lru_cache

BASE = "[\u1780-\u17b3]"  # a consonant or an independent vowel: ក, ឯ
COENG = "\u17d2"  # makes a subscript of the base after it: ខ្ម
MARKS = "\u17b6-\u17d3\u17dd"  # the dependent vowels and the signs: កា, កំ
# Khmer's two inherent vowels, the zero-width space and the joiners.
INVISIBLE = "\u17b4\u17b5\u200b\u200c\u200d"
ALPHABET = frozenset(map(chr, range(0x1780, 0x17EA))) | frozenset(INVISIBLE)  # with its punctuation and digits

_ANY_KHMER = re.compile("[\u1780-\u17e9]")
_INVISIBLE_IN_KHMER = re.compile(f"[{INVISIBLE}](?<=[\u1780-\u17dd].)[{INVISIBLE}]*")
_LOOK_ALIKES = {"\u17a3": "អ", "\u17a4": "អា", "ឲ": "ឱ"}
_LONGEST_TAIL = 32  # A judgement: no cluster has this many marks. It bounds what the cache holds.
# A base with one subscript or mark can be typed in only one way, unless that is a bare coeng or ្ដ.
_DOUBTFUL_CLUSTER = re.compile(
    f"{BASE}(?=[{MARKS}]{{2}}|{COENG}(?!{BASE}(?<!ដ)(?![{MARKS}])))(?:{COENG}{BASE}|[{MARKS}]){{1,{_LONGEST_TAIL}}}"
)
_SUBSCRIPT = re.compile(f"{COENG}{BASE}")
_VOWELS_ABOVE = frozenset("ិីឹឺើ")
_REGISTER_SHIFTERS = "៉៊"
_ROBAT = "៌"

# What people write for rare letters and signs, which a tokenizer may lack. An empty one can be left out.
_RESPELLINGS = (
    {"ឫ": "រឹ", "ឬ": "រឺ", "ឭ": "លឹ", "ឮ": "លឺ", "ឦ": "ឥ", "ឨ": "ឧក", "ឩ": "ឧ", "ឰ": "អៃ", "ឳ": "ឱ"}
    | {"ឝ": "ស", "ឞ": "ស", "៛": "រៀល", "៘": "។ល។", "៚": "។", "៕": "។", "៖": ":"}
    | dict.fromkeys("៎៑៓៙ៜ៝", "")
    | dict(zip("០១២៣៤៥៦៧៨៩", "0123456789", strict=True))
)
# Words in which a rare letter mostly stands for one that looks like it, and not for its sound.
_MISTYPED_WORDS = {"ឳពុក": "ឪពុក", "ឳឡឹក": "ឪឡឹក"}


def normalize(text: str) -> str:
    """The text with its Khmer in the usual spelling, and without the invisible characters in it."""
    if text.isascii() or not _ANY_KHMER.search(text):
        return text
    text = _replace(_INVISIBLE_IN_KHMER.sub("", text), _LOOK_ALIKES)
    return _DOUBTFUL_CLUSTER.sub(lambda cluster: _usual_cluster(cluster[0]), text)


def respeller(can_spell: Callable[[str], bool]) -> Callable[[str], str]:
    """A function that respells the letters that a model cannot read, where it can read their respelling."""
    respellings = {
        rare: usual
        for rare, usual in (_MISTYPED_WORDS | _RESPELLINGS).items()
        if not can_spell(rare) and can_spell(usual)
    }
    return lambda text: text if text.isascii() else _replace(text, respellings)


def _replace(text: str, replacements: dict[str, str]) -> str:
    """Make the replacements in order. `str.translate` is slower on text that seldom has any."""
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text


@lru_cache(maxsize=8192)
def _usual_cluster(cluster: str) -> str:
    base = cluster[0]
    # The subscripts of ដ and ត are drawn alike, and so is a subscript that is typed twice.
    subscripts = dict.fromkeys(_SUBSCRIPT.findall(cluster.replace("្ដ", "្ត")))
    marks = set(_SUBSCRIPT.sub("", cluster[1:])) - {COENG}
    marks = _join_split_vowels(marks)
    marks = _restore_register_shifter(base, marks)
    robat = marks & {_ROBAT}
    subscripts_with_ro_last = sorted(subscripts, key=lambda subscript: subscript == "្រ")
    marks_with_shifters_first = sorted(marks - robat, key=lambda mark: (mark not in _REGISTER_SHIFTERS, mark))
    return "".join([base, *robat, *subscripts_with_ro_last, *marks_with_shifters_first])


def _join_split_vowels(marks: set[str]) -> set[str]:
    """Replace a vowel that was typed as its two halves: េ and ា for ោ."""
    for second_half, vowel in ("ា", "ោ"), ("ី", "ើ"):
        halves = {"េ", second_half}
        if marks >= halves:
            marks = (marks - halves) | {vowel}
    return marks


def _restore_register_shifter(base: str, marks: set[str]) -> set[str]:
    """Replace a ុ that stands for a register shifter. Under a vowel that is written above, they are drawn alike."""
    has_vowel_above = bool(marks & _VOWELS_ABOVE) or marks >= set("ាំ")
    if not has_vowel_above:
        return marks
    if base in "សហអ":
        shifter = "៊"
        look_alikes = {"ុ", "៉"}
    else:
        shifter = "៉"
        look_alikes = {"ុ"}
    if marks & look_alikes:
        return (marks - look_alikes) | {shifter}
    return marks
