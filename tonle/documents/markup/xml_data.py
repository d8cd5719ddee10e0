"""Tells the values that a program reads in an XML file, such as <status>ACTIVE</status>, from its text.

The lists of words are judgements.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tonle.documents.io.literals import SETTING_NAMES, is_literal
from tonle.documents.markup.inline import shows_letters
from tonle.documents.markup.xml import PROSE_ATTRIBUTES, attributes_of, well_formed_tokens
from tonle.text.markup.html_names import BLOCKS, CODE, names

# By the last word of an element's name, its value is data if it is any one word,
_ID_WORDS = names("id uuid guid sku ref key slug class href url uri path enabled disabled visible required")
# or if it is one word that is not written as in a sentence,
_SETTING_WORDS = SETTING_NAMES | names(
    "code status state currency unit mode kind role level format scope method action colour style font country "
    "language lang locale timezone encoding version alignment visibility priority flag operator protocol platform"
)
# or is text even in capitals.
_TEXT_WORDS = BLOCKS | names(
    "text tspan span para line label heading head subtitle headline message description desc content note comment "
    "question answer hint tooltip term word cell entry item string seg source target emphasis strong warning"
)
_SHORTEST_DATA_NAME = 3  # letters. Shorter ones, such as <b>, <t> and <l>, mark up text

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")  # of order_status, orderStatus or XMLFile
_FLAG_NAME = re.compile(r"(?:is|has|can|use|allow|show|enable)[A-Z_-]")
_ONE_WORD = re.compile(r"[!-~]++")
_CONSTANT = re.compile(r"[A-Z][A-Z0-9]++")
_CODE_NAME = re.compile(
    r"""(?=\w*?[A-Za-z0-9]_\w) \w++             # IN_PROGRESS
      | [a-z]{2,}+ (?:[A-Z][a-z0-9]++)++         # camelCase
      | [A-Za-z]\w++ (?:\.[A-Za-z]\w++){2,}+     # com.example.Main
    """,
    re.VERBOSE | re.ASCII,
)
_CLASS_LIST = re.compile(r"(?=.*[-_])[a-z][a-z0-9_ -]*+")  # btn btn-primary
_PHRASE = re.compile(r"[^\W\d_]{2,}+(?:,? [^\W\d_]{2,}+)++[.!?:…]?")
_PHRASE_START = re.compile(r"[^\W\d_][a-z'’]*+,? [^\W\d_]++[ .,!?]")
_LIST_ATTRIBUTES = names("class style outputclass rend role")  # whose words are names


class _Value(NamedTuple):
    start: int  # of its element's start tag
    element: str
    name: str  # what it is a value of: the element's `name` or `key`, or else the element
    text: str


@dataclass(slots=True)
class _Open:
    start: int
    name: str
    attributes: dict[str, str]
    values: list[_Value]  # of its children that hold only text
    texts: list[str] = field(default_factory=list)
    has_children: bool = False


def find_data(text: str, ignore: Collection[str]) -> dict[int, str]:
    """The elements whose whole content is data: each one's name, by where its start tag is."""
    values = [value for value in _values(text) if value.element not in ignore and value.element not in CODE]
    in_other_case = {value.element for value in values if not _CONSTANT.fullmatch(value.text)}
    return {value.start: value.name for value in values if _is_data(value, value.element in in_other_case)}


def attributes_with_text(text: str) -> list[str]:
    """The attributes that seem to hold text for a reader, other than those that are translated."""
    found = {}
    for token in well_formed_tokens(text):
        for name, value in attributes_of(token).items() if token["name"] else ():
            is_label = _last_word(name) in _TEXT_WORDS and value.istitle()
            is_phrase = name not in _LIST_ATTRIBUTES and bool(_PHRASE.fullmatch(value) or _PHRASE_START.match(value))
            if name not in PROSE_ATTRIBUTES and (is_label or is_phrase):
                found[name] = True
    return list(found)


def _values(text: str) -> Iterator[_Value]:
    """The elements that hold only text, and are not inside a sentence."""
    stack = [_Open(0, "", {}, [])]
    for token in well_formed_tokens(text):
        if token["end"]:
            element = stack.pop()
            attributes = element.attributes
            content = "".join(element.texts).strip()
            if not shows_letters(content):
                yield from element.values
            elif not element.has_children and attributes.keys().isdisjoint(("translate", "its:translate")):
                name = attributes.get("name") or attributes.get("key") or element.name
                stack[-1].values.append(_Value(element.start, element.name, name, content))
        elif token["name"]:
            stack[-1].has_children = True
            if not token["empty"]:
                stack.append(_Open(token.start(), token["name"], attributes_of(token), []))
        else:
            stack[-1].texts.append(token["text"] or token["cdata"] or "")
    yield from stack[0].values


def _is_data(value: _Value, has_namesakes_in_other_case: bool) -> bool:
    text = value.text
    word = "class" if value.name.lower() == "classname" else _last_word(value.name)
    if is_literal(text) or _CODE_NAME.fullmatch(text) or (word in _ID_WORDS and _CLASS_LIST.fullmatch(text)):
        return True
    if not _ONE_WORD.fullmatch(text):
        return False
    if word in _ID_WORDS or _FLAG_NAME.match(value.name):
        return True
    if text.lower() in ("true", "false"):
        return word not in _TEXT_WORDS
    if word in _SETTING_WORDS and word not in _TEXT_WORDS:
        return not text.istitle() or not text.isalpha()
    may_be_text = word in _TEXT_WORDS or len(value.element) < _SHORTEST_DATA_NAME or has_namesakes_in_other_case
    return bool(_CONSTANT.fullmatch(text)) and not may_be_text


def _last_word(name: str) -> str:
    words = _WORD.findall(name)
    return str(words[-1].lower()) if words else ""
