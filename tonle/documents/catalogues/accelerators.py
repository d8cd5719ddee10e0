"""Menu accelerators: the & of E&xit, the _ of _File and the ~ of ~Open, which mark the key that chooses an item.

A label is translated without its mark, which is then put back. The same signs are ordinary in R&D and user_id. Where
it is unclear, the sign is left alone: a word that stays untranslated does less harm than a changed identifier.
"""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

import regex

from tonle.text.markup.html_names import names
from tonle.text.masking.placeholders import PRINTF_CONVERSION
from tonle.text.masking.protection_rules import PROTECTED
from tonle.text.units.unit import Unit, characters_and_tags, merge

ALL_MARKS = "&_~"
_TAG = "\ufffc"  # stands for one of a unit's tags, so that each position in the text is an item of the unit
_LONGEST_LABEL = 200  # characters. A judgement: longer than the text of any check box

_ANY_MARK = re.compile(r"[&_~]\w")
_NOT_LABEL_TEXT = re.compile(
    r"&\#?\w++;|&(?:nbsp|amp|quot|lt|gt)\b"  # a character reference
    r"|&&(?!\w)|__|~~"  # a mark that is doubled, to be shown. Before a letter, && is the mark of VS Code
    r"|<[^<>]*+>|\{[^{}]*+\}|`[^`]*+`"  # a tag, a placeholder or code
    rf"|%(?:\(\w++\)|[0-9]\$)?{PRINTF_CONVERSION}|(?<!\w)[$@:]\w++"  # %(user_id)s, $user_id, :user_id
    r"|(?<!\S)(?=\S*?(?:://|\w=|\w\.[a-z]{2}|\w@\w))\S++"  # an address, a query or a file's name
)
_IN_BRACKETS = re.compile(r" ?[(（](?P<mark>&&|[&_~])(?P<key>[A-Za-z0-9])[)）]")  # 保存(&S)
_MARKED_WORD = regex.compile(r"(?<![\p{L}\p{N}])(?P<before>[\p{L}\p{N}]*+)(?P<mark>&&|[&_~])(?P<after>[\p{L}\p{N}]++)")
_FIRST_LETTER = regex.compile(r"\p{L}")
_SENTENCE = re.compile(r"[^.][.!]$|[a-z]{2}[.:;] [A-Za-z]|\n")
_OPENS_NAME = ("'", '"', "`", "“", "‘", "--", ".", "%")
_COLOUR_CODE = re.compile(r"[0-9a-fk-or][A-Z][a-z]")  # of a game's chat, as in &cError

_JOINED_BY_AND = names("drag copy cut plug rock")  # drag&drop
# What ends or starts identifiers, but is seldom left over when a mark parts a word. These lists are model-written.
_IDENTIFIER_ENDS = names("id ids at on by to of no ip db ms ok up url uri key dir len num max min name type path")
_IDENTIFIER_STARTS = names("is has no id db ip my pg js os ui to on")
_UNDERSCORED_NAMES = names("id blank self")
# An identifier's parts are words. A mark mostly leaves a part that cannot be one.
_ENDS_NO_WORD = re.compile(r"^[^AEIOUaeiouy]++$|[iuvjq]$")  # the "Satu" of Saturation
_STARTS_NO_WORD = re.compile(
    r"(?![bcfgp][lr]|[dt]r|[cstwp]h|s[cklmnpqtw]|tw|wr)[^aeiouy]{2}"  # the "ndow" of window
    r"|(?:[ts]ions?|ings?|ments?|ity|ies|ers?|ance|ence|able)$"
)
_SHORTEST_WORD = 3  # letters, apart from those listed above

# Scripts whose letters are not typed with one key. Their translators add the source's key in brackets.
_NEEDS_BRACKETS = regex.compile(r"(?V1)[\p{L}--[\p{Latn}\p{Cyrl}\p{Grek}\p{Armn}\p{Geor}\p{Hebr}\p{Arab}\p{Zyyy}]]")
_ENDING = regex.compile(r"(?r)(?:\s*+(?:\.\.\.|[…:：៖]|</\w++>))*+\s*+\Z")
_LETTER_OR_DIGIT = regex.compile(r"[\p{L}0-9]")
_CODE = re.compile(r"<[^<>]*+>|\{[^{}]*+\}|%\w++")


class _Accelerator(NamedTuple):
    start: int  # of what is left out for translation
    end: int
    mark: str
    key: str


def marks_in_use(texts: Iterable[str]) -> str:
    """The marks that these messages show to be in use, for formats that serve web pages more often than menus.

    One at the start of a label shows it, and so does the & of E&xit. "Tom &Jerry" and "File_name" do not.
    """
    marks = set()
    for text in texts:
        accelerator = _find(text) if _ANY_MARK.search(text) else None
        if not accelerator:
            continue
        is_inside = text[: accelerator.start][-1:].isalnum() and "(" not in text[accelerator.start : accelerator.end]
        starts_name = text[: accelerator.start].endswith(" ") and accelerator.key.isupper()
        is_doubtful = starts_name if "&" in accelerator.mark else is_inside
        if not is_doubtful:
            marks.add(accelerator.mark[0])
    return "".join(marks)


def keep_accelerator(unit: Unit, change: Callable[[Unit], Unit | None], marks: str) -> Unit | None:
    """Change a message without its accelerator, if it has one with any of these marks, and give the result one."""
    if not any(isinstance(part, str) and _ANY_MARK.search(part) for part in unit):
        return change(unit)
    text = _with_stand_ins(unit)
    accelerator = _find(text)
    if not accelerator or accelerator.mark[0] not in marks:
        return change(unit)
    items = characters_and_tags(unit)
    del items[accelerator.start : accelerator.end]
    label = merge(items)
    changed = change(label)
    if changed is None:
        return None
    if merge(changed) == label:
        return unit
    if not _lone_marks(_with_stand_ins(label), accelerator.mark):
        changed = _with_marks_doubled(changed, accelerator.mark)
    return _with_accelerator(changed, accelerator)


def _with_stand_ins(unit: Unit) -> str:
    return "".join(part if isinstance(part, str) else _TAG for part in unit)


def _label_text(text: str) -> str:
    """The text with stand-ins for whatever cannot hold an accelerator."""
    return _NOT_LABEL_TEXT.sub(lambda match: _TAG * len(match[0]), text)


def _find(text: str) -> _Accelerator | None:
    if len(text) > _LONGEST_LABEL:
        return None
    label = _label_text(text)
    if bracket := _IN_BRACKETS.search(label):
        return _Accelerator(*bracket.span(), bracket["mark"], bracket["key"])
    words = [word for word in _MARKED_WORD.finditer(label) if _is_accelerator(word, label)]
    if len(words) != 1:
        return None
    word = words[0]
    return _Accelerator(*word.span("mark"), word["mark"], word["after"][0])


def _is_accelerator(word: regex.Match[str], label: str) -> bool:
    before, mark, after = word["before"], word["mark"], word["after"]
    if label.startswith((mark, "()", " ()"), word.end()):  # _emphasis_, a&b&c or a call
        return False
    if (before + after).upper() == "OK":
        return True
    if mark in ("&", "&&"):
        return _is_accelerator_ampersand(before, after, label[: word.start()])
    if label.count(mark) > 1 or label.endswith(_OPENS_NAME, 0, word.start()):
        return False
    if not before and after.istitle() and after.isalpha():
        return True
    first_letter = _FIRST_LETTER.search(label)
    if not first_letter or first_letter[0].islower() or _SENTENCE.search(label):
        return False
    if mark == "~":
        return after[0].isalpha()  # but not ~5 minutes
    return _is_accelerator_underscore(before, after, label)


def _is_accelerator_ampersand(before: str, after: str, preceding: str) -> bool:
    if not before:
        return not _COLOUR_CODE.match(after) and not preceding.endswith((">", "?", "'", '"'))  # 2>&1
    joins_names = after[0].isupper() or after[0].isdigit()  # R&D, AT&T, Save&Close
    is_abbreviation = len(before) == len(after) == 1 and before.islower()  # q&a
    joins_words = before.lower() in _JOINED_BY_AND and len(after) > _SHORTEST_WORD
    is_in_capitals = (before + after).isupper() and len(after) > 2  # E&XIT
    return is_in_capitals or not (joins_names or is_abbreviation or joins_words)


def _is_accelerator_underscore(before: str, after: str, label: str) -> bool:
    if not before:
        return after not in _UNDERSCORED_NAMES
    if not (before.isalpha() and after.isalpha() and after.islower()):  # MAX_SIZE, en_US, x86_64
        return False
    if before.istitle():
        if len(before) < _SHORTEST_WORD:
            return True
    elif not before.islower() or before in _IDENTIFIER_STARTS or _TAG in label.strip(_TAG):
        return False  # with values in it, the message is a report, which may well name a field
    if after in _IDENTIFIER_ENDS:
        return False
    if min(len(before), len(after)) < _SHORTEST_WORD or _STARTS_NO_WORD.match(after) or _ENDS_NO_WORD.search(before):
        return True
    return before.istitle() and (len(before) == _SHORTEST_WORD or label.endswith((":", "...", "…")))


def _lone_marks(text: str, mark: str) -> set[int]:
    """Where the text has the sign by itself, which a program would take for the mark."""
    return {position for position, character in enumerate(_label_text(text)) if character == mark}


def _with_marks_doubled(unit: Unit, mark: str) -> Unit:
    """Escape the signs that a model added, such as an & for "and"."""
    positions = _lone_marks(_with_stand_ins(unit), mark)
    items = characters_and_tags(unit)
    return merge(mark * 2 if position in positions else item for position, item in enumerate(items))


def _with_accelerator(translation: Unit, accelerator: _Accelerator) -> Unit:
    text = _with_stand_ins(translation)
    items = characters_and_tags(translation)
    position = _letter_to_mark(text, accelerator)
    if position is not None:
        items.insert(position, accelerator.mark)
    else:
        ending = _ENDING.search(text)
        assert ending  # it may be empty
        items.insert(ending.start(), f"({accelerator.mark}{accelerator.key.upper()})")
    return merge(items)


def _letter_to_mark(text: str, accelerator: _Accelerator) -> int | None:
    """Where the source's key is in the translation, or else its first plain letter. None if it needs brackets."""
    words = _CODE.sub(lambda match: _TAG * len(match[0]), _label_text(text))
    words = PROTECTED.sub(lambda match: _TAG * len(match[0]), words)
    if _NEEDS_BRACKETS.search(words):
        return None

    def fitness(position: int) -> tuple[bool, bool, bool]:
        letter = words[position]
        is_key = letter.lower() == accelerator.key.lower()
        starts_word = not words[position - 1 : position].isalnum()
        is_accented = "\u00c0" <= letter <= "\u024f"  # and so may take two keys
        return is_key, is_key and starts_word, letter.isalpha() and not is_accented

    positions = [match.start() for match in _LETTER_OR_DIGIT.finditer(words)]
    usable = [position for position in positions if text[position - 1 : position] != accelerator.mark]
    return max(usable, key=fitness, default=None)
