"""What the headings of a glossary's table say, where one can only be read beside the others."""

import re
from collections import defaultdict

from tonle.documents.tables.headings import SOURCE_ROLE, has_role, language_in, names_a_side, split_heading

_COMMON_LANGUAGES = ("en", "km", "de", "es", "fr", "ro")  # which are also known by three letters, as in ENG,KHM
_BARE_SOURCE = re.compile("sources?")
_TARGET = re.compile("(target|tgt|trg).*")


def column_languages(cells: list[str]) -> list[str | None]:
    """The language that each heading names. "No" more likely heads row numbers than Norwegian."""
    languages = [None if cell.lower() == "no" else language_in(cell) for cell in cells]
    if sum(map(bool, languages)) > 1:
        return languages
    alike = _alike_but_for_language(cells)
    return [alike.get(index) for index in range(len(cells))] if alike else languages


def _alike_but_for_language(cells: list[str]) -> dict[int, str]:
    """The languages of columns such as name_en and name_km. "Term [en]" goes before "Description [en]"."""
    by_subject: dict[str, dict[int, str]] = defaultdict(dict)
    for index, cell in enumerate(cells):
        heading = split_heading(cell, _COMMON_LANGUAGES)
        if heading.language and cell.lower() != "no":
            by_subject[heading.subject.strip().casefold()][index] = heading.language
    subjects = [subject for subject, languages in by_subject.items() if len(set(languages.values())) > 1]
    subjects = [subject for subject in subjects if has_role(subject, SOURCE_ROLE)] or subjects
    return by_subject[subjects[0]] if len(subjects) == 1 else {}


def columns_with_role(cells: list[str], role: re.Pattern[str]) -> list[int]:
    citations = _citation_columns(cells)
    return [index for index, cell in enumerate(cells) if has_role(cell, role) and index not in citations]


def _citation_columns(cells: list[str]) -> set[int]:
    """Columns whose "Source" says where each term was found, as in English, Khmer, Source. It has no "Target"."""
    sources = {index for index, cell in enumerate(cells) if has_role(cell, _BARE_SOURCE) and not language_in(cell)}
    if not sources or any(has_role(cell, _TARGET) and names_a_side(cell) for cell in cells):
        return set()
    languages = column_languages(cells)
    sides = {index for index, cell in enumerate(cells) if languages[index] or names_a_side(cell)}
    others = sorted(sides - sources)
    return {index for index in sources if len(others) > 1 and others[0] < index}
