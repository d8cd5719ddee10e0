"""Plural forms in Xcode's XLIFF. Each is a unit, and Xcode exports those of the language that it is asked for."""

import re
from collections import defaultdict
from collections.abc import Iterable

from tonle.documents.catalogues import messages
from tonle.documents.catalogues.keyed.plurals import CATEGORIES, plural_sources
from tonle.documents.catalogues.xliff.inline import plain_text
from tonle.documents.catalogues.xliff.segments import source_of
from tonle.documents.document import Document
from tonle.documents.io.elements import Element

_FORM = re.compile(
    r"(?P<message>.*(?:plural\.|:dict/))"  # songs|==|plural. in a string catalog, /songs:dict/n:dict/ in .stringsdict
    rf"(?P<category>{'|'.join(CATEGORIES)})(?::dict/:string)?",
    re.DOTALL,
)


def plural_wordings(document: Document, units: Iterable[Element]) -> dict[Element, Element]:
    """What to translate in place of a unit's source: "%d songs" for "One song", where that form is also for 21."""
    by_message: defaultdict[tuple[Element | None, str], dict[str, Element]] = defaultdict(dict)
    for unit in units:
        if form := _FORM.fullmatch(unit.get("id", "")):
            by_message[unit.getparent(), form["message"]][form["category"]] = unit
    wordings = {}
    for forms in by_message.values():
        if "other" not in forms:
            continue
        texts = {category: plain_text(source_of(unit)) for category, unit in forms.items()}
        if plural_sources(document, texts).get("one") == "other" and "one" in forms:
            wordings[forms["one"]] = source_of(forms["other"])
        if not messages.whole_number_forms(document) <= forms.keys():
            document.warn(
                f"Some plurals lack forms that {document.target} needs. Export from Xcode for that language.",
                "check_file",
            )
    return wordings
