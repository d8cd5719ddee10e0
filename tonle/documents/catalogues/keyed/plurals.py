"""Plural forms that are named by CLDR's categories."""

from collections.abc import Callable
from functools import cache

from babel import Locale

from tonle.documents.catalogues import messages
from tonle.documents.catalogues.keyed.tree import Node
from tonle.documents.document import Document

CATEGORIES = ("zero", "one", "two", "few", "many", "other")  # in CLDR's order


def plural_sources(
    document: Document, texts: dict[str, str], *, any_zero: bool = True, ordinal: bool = False
) -> dict[str, str]:
    """For each of the target's categories, the category to translate it from. The source's order stays if it can.

    `texts` are by category, and have "other". `any_zero` says that the platform shows "zero" for 0 in every language.
    """
    locale = messages.locale_of(document)
    rule = locale.ordinal_form if ordinal else locale.plural_form
    wanted = {*rule.tags, "other"}
    if any_zero and "zero" in texts:
        wanted.add("zero")

    order = texts if wanted <= texts.keys() else CATEGORIES
    sources = {category: category if category in texts else "other" for category in order if category in wanted}
    if sources.get("one") == "one":
        best_text = messages.plural_source(texts["one"], texts["other"], counts_of_one(locale, ordinal))
        sources["one"] = "one" if best_text == texts["one"] else "other"
    return sources


def target_forms(
    document: Document,
    source_forms: dict[str, Node],
    copy_as: Callable[[Node, str], Node],
    *,
    any_zero: bool,
    ordinal: bool = False,
) -> list[Node]:
    """A node for each of the `plural_sources`. `copy_as` copies a node under another category."""
    texts = {category: form.text for category, form in source_forms.items()}
    forms = []
    for category, origin in plural_sources(document, texts, any_zero=any_zero, ordinal=ordinal).items():
        form = source_forms[origin]
        if origin != category:
            form = copy_as(form, category)
            form.lead = source_forms.get(category, form).lead  # one that is replaced keeps its comments
        forms.append(form)
    return forms


@cache
def counts_of_one(locale: Locale, ordinal: bool = False) -> tuple[int, ...]:
    """The counts that the category "one" is for."""
    rule = locale.ordinal_form if ordinal else locale.plural_form
    return tuple(count for count in messages.COUNTS if rule(count) == "one")
