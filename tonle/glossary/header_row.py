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
    return [index for index, cell in enumerate(cells) if has_role(cell, role) and not _is_citation(cells, index)]


def _is_citation(cells: list[str], column: int) -> bool:
    """Whether a column is a "Source" that says where each term was found, as in English, Khmer, Source."""
    if not has_role(cells[column], _BARE_SOURCE) or language_in(cells[column]):
        return False
    if any(has_role(cell, _TARGET) for cell in cells):
        return False
    languages = column_languages(cells)
    others = [index for index, cell in enumerate(cells) if index != column and (languages[index] or names_a_side(cell))]
    return len(others) > 1 and others[0] < column
