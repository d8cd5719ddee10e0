"""Tells a glossary with no header from other tables of two columns, such as a list of contacts."""

import re
from collections.abc import Callable, Mapping

from tonle.documents.tables.headings import SOURCE_ROLE, has_role
from tonle.errors import BadRequest
from tonle.languages import base_code, language_name
from tonle.text.scripts import has_letters, script_of

_ADDRESS = re.compile(r"[^\s@]++@[^\s@]++|(?:https?://|www\.)\S++")  # sok@example.org, or https://example.org
_BEYOND_LATIN = re.compile("[\u0370-\u1dff\u2e80-\ud7ff]")  # the blocks from Greek on, and those of East Asia
# The headings of a list of people, by what they hold. Two of one kind may well be a term and its translation.
_FIELDS = {
    "name": "name names fullname contact contactname customer employee student person ឈ្មោះ",
    "first name": "firstname givenname forename",
    "last name": "lastname familyname surname",
    "email": "email emailaddress mail អ៊ីមែល",
    "phone": "phone phonenumber telephone tel mobile ទូរស័ព្ទ លេខទូរស័ព្ទ",
    "place": "address city town village province country អាសយដ្ឋាន",
    "work": "company organization organisation department position jobtitle role",
}
_FIELD_OF = {heading: field for field, headings in _FIELDS.items() for heading in headings.split()}
_PEOPLE = {"name", "first name", "last name"}
_DEFINITION = re.compile("(definition|description|explanation)s?")
_LEAST_SAMPLE = 200  # characters, to tell a language from others in its script. A judgement
_REMEDY = "A glossary has terms in one column and their translations in another. Head the two with their languages."


def check_is_glossary(entries: Mapping[str, str]) -> None:
    """Refuse a table whose first row heads people or definitions, or whose rows mostly pair words with data."""
    first_row = next(iter(entries.items()))
    fields = {_FIELD_OF.get(re.sub(r"[\s_.\u200b-]", "", cell).casefold()) for cell in first_row}
    is_of_people = len(fields) == 2 and None not in fields and fields & _PEOPLE
    if is_of_people:
        raise BadRequest(f"This looks like a list of people, headed {first_row[0]!r} and {first_row[1]!r}. {_REMEDY}")
    if has_role(first_row[0], SOURCE_ROLE) and has_role(first_row[1], _DEFINITION):
        raise BadRequest(f"This looks like a list of definitions, and not of translations. {_REMEDY}")
    if _mostly(entries, lambda term, translation: _is_data(term) != _is_data(translation)):
        raise BadRequest(f"This looks like a list of addresses or numbers, and not of translations. {_REMEDY}")


def check_language(entries: Mapping[str, str], target: str) -> None:
    """Refuse a table that does not say its languages, if its translations are plainly not in the one guessed."""
    wants_latin = script_of(target) == script_of("en")

    def is_in_other_script(term: str, translation: str) -> bool:
        is_kept_name = term.casefold() == translation.casefold()
        is_latin = not _BEYOND_LATIN.search(translation)
        return not is_kept_name and has_letters(translation) and is_latin != wants_latin

    if _mostly(entries, is_in_other_script) or _reads_as_another(entries, base_code(target)):
        raise BadRequest(
            f"The file does not say its languages, and its translations are not in {language_name(target)}. "
            "Head its columns with their languages, or give `source` and `target`."
        )


def _reads_as_another(entries: Mapping[str, str], language: str) -> bool:
    sample = " ".join(translation for term, translation in entries.items() if term.casefold() != translation.casefold())
    if len(sample) < _LEAST_SAMPLE:
        return False
    from tonle.text.language.detection import identify  # which is slow to import

    possible = dict(identify(sample, (language,)))
    return bool(possible) and language not in possible


def _is_data(cell: str) -> bool:
    return not has_letters(cell) or bool(_ADDRESS.fullmatch(cell))


def _mostly(entries: Mapping[str, str], holds: Callable[[str, str], bool]) -> bool:
    """Whether it holds for most entries. The first counts only if it does, since it may be a header."""
    verdicts = [holds(term, translation) for term, translation in entries.items()]
    if len(verdicts) > 1 and not verdicts[0]:
        del verdicts[0]
    return sum(verdicts) > len(verdicts) / 2
