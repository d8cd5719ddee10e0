"""What a shard's path says: which other shards it goes with, and whether it has a language of its own."""

import re
from functools import cache
from pathlib import PurePath

from babel import Locale

from tonle.documents.folders.locales import language_of

_PARTITION = re.compile(r"(?P<key>[^/=]+)=[^/]*(?=/)")  # year=2024
_SERIAL = re.compile(r"\b(?=[a-f]*\d)[0-9a-f-]{8,}\b|\d+")  # a UUID, a hash or a number
_SPLIT = re.compile(r"(?<![a-z])(?:train|test|validation|valid|val|dev|eval)(?![a-z])")
_LANGUAGE_KEY = re.compile("lang|locale|country")
_WORD = re.compile("[a-z]+")


def series_of(path: PurePath) -> str:
    """The path without what tells one shard from the next: year=2024/train-01.csv gives year=/#-#.csv."""
    without_values = _PARTITION.sub(r"\g<key>=", path.as_posix().lower())
    return _SPLIT.sub("#", _SERIAL.sub("#", without_values))


def languages_in(path: PurePath) -> str:
    """The words of a path that may name languages, as in lang=fr/, fra_Latn/ or reviews.french.csv."""

    def unless_language(partition: re.Match[str]) -> str:
        return partition[0] if _LANGUAGE_KEY.search(partition["key"]) else ""

    text = _SERIAL.sub("#", _PARTITION.sub(unless_language, path.as_posix().lower()))
    return " ".join(filter(_names_language, _WORD.findall(text)))


@cache
def _names_language(word: str) -> bool:
    return bool(language_of(word)) or word in _english_names()


@cache
def _english_names() -> set[str]:
    return {name.lower() for name in Locale("en").languages.values()}
