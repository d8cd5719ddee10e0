"""Plural forms that are named by CLDR's categories."""

from collections.abc import Callable
from functools import cache

from babel import Locale

from tonle.documents.catalogues import messages
from tonle.documents.catalogues.keyed.tree import Node
from tonle.documents.document import Document

CATEGORIES = ("zero", "one", "two", "few", "many", "other")  # in CLDR's order


def target_forms(
    document: Document,
    source_forms: dict[str, Node],
    copy_as: Callable[[Node, str], Node],
    *,
    any_zero: bool = False,
    ordinal: bool = False,
) -> list[Node]:
    """A node for each of the target's categories, with the text to translate it from.

    `source_forms` are by category, and have "other". `copy_as` copies a node under another category. `any_zero` says
    that the platform shows "zero" for 0 in every language.
    """
    locale = messages.locale_of(document)
    rule = locale.ordinal_form if ordinal else locale.plural_form
    wanted = {*rule.tags, "other"}
    if any_zero and "zero" in source_forms:
        wanted.add("zero")

    other = source_forms["other"]
    forms = {category: form for category, form in source_forms.items() if category in wanted}
    missing = wanted - forms.keys()
    for category in missing:
        forms[category] = copy_as(other, category)
    if one := forms.get("one"):
        counts = _counts_of_one(locale, ordinal)
        if messages.plural_source(one.text, other.text, counts) != one.text:
            one.text = other.text
            one.written = other.written
    if missing:
        return [forms[category] for category in CATEGORIES if category in forms]
    return list(forms.values())


@cache
def _counts_of_one(locale: Locale, ordinal: bool) -> tuple[int, ...]:
    rule = locale.ordinal_form if ordinal else locale.plural_form
    return tuple(count for count in messages.COUNTS if rule(count) == "one")
