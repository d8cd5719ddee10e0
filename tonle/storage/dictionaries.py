"""A stored glossary has a dictionary for each pair of languages. Most have one."""

from msgspec import Struct

from tonle.errors import BadRequest
from tonle.languages import base_code

LanguagePair = tuple[str | None, str | None]  # source and target. None stands for any language
Dictionaries = dict[LanguagePair, dict[str, str]]


class DictionaryInfo(Struct):
    source: str | None
    target: str | None
    size: int

    @property
    def pair(self) -> LanguagePair:
        return self.source, self.target


def language_pair(source: str | None, target: str | None) -> LanguagePair:
    return base_code(source) if source else None, base_code(target) if target else None


def choose_dictionary(id: str, dictionaries: list[DictionaryInfo], source: str | None, target: str) -> int:
    """The index of the dictionary for a translation. The source matters only if the glossary has several."""
    source = base_code(source or "auto")
    target = base_code(target)
    indexes = {each.pair: index for index, each in enumerate(dictionaries)}
    for pair in (source, target), (None, target), (source, None), (None, None):
        if pair in indexes:
            return indexes[pair]
    into_target = [index for index, each in enumerate(dictionaries) if each.target in (target, None)]
    if not into_target:
        targets = ", ".join(sorted({str(each.target) for each in dictionaries})) or "no language"
        raise BadRequest(f"Glossary {id} translates into {targets}, not {target}. Store one for this direction.")
    if len(dictionaries) == 1 or (source == "auto" and len(into_target) == 1):
        return into_target[0]
    sources = " or ".join(str(dictionaries[index].source) for index in into_target)
    raise BadRequest(f"Glossary {id} translates into {target} from {sources}. Give that as the source language.")
