"""Giving the plurals of an ICU message the branches that the target needs."""

from tonle.documents.catalogues import messages
from tonle.documents.catalogues.keyed.plurals import counts_of_one, plural_sources
from tonle.documents.document import Document
from tonle.text.edits import Edit, splice
from tonle.text.units.icu import Argument, find_arguments, is_icu_message

# Each level can hold six copies of the next. A judgement: a select around two plurals is as deep as messages go.
_MOST_LEVELS = 3


def with_target_branches(document: Document, text: str, is_flutter: bool = False, depth: int = 0) -> str:
    """An ICU message with a branch added for each plural category that the target needs.

    None is removed: ICU ignores those that a language lacks, and Flutter shows "one" for 1 in every language.
    """
    if depth == _MOST_LEVELS or not is_icu_message(text):
        return text
    edits: list[Edit] = []
    for argument in find_arguments(text):
        edits += _branch_edits(document, text, argument, is_flutter, depth)
    return splice(text, edits)


def _branch_edits(document: Document, text: str, argument: Argument, is_flutter: bool, depth: int) -> list[Edit]:
    selectors = argument.selectors(text)
    names = [text[start:end] for start, end in selectors]
    branches = [text[start:end] for start, end in argument.branches]
    sources = _branch_sources(document, dict(zip(names, branches, strict=True)), argument.kind)
    if is_flutter and "one" in sources and "one" not in names and "=1" in names:
        # To Flutter, =1 is another name for "one", and one of the two would hide the other.
        names[names.index("=1")] = "one"
        sources = _branch_sources(document, dict(zip(names, branches, strict=True)), argument.kind)
    branches = [with_target_branches(document, branch, is_flutter, depth + 1) for branch in branches]
    by_name = dict(zip(names, branches, strict=True))
    missing = [category for category in sources if category not in by_name]

    edits = []
    for name, branch, selector, span in zip(names, branches, selectors, argument.branches, strict=True):
        added = ""
        if name == "other":
            opening = text[selector[1] : span[0]]
            added = "".join([f"{category}{opening}{branch}}} " for category in missing])
            missing = []
        is_copy = sources.get(name, name) != name
        edits += [Edit(*selector, added + name), Edit(*span, by_name["other"] if is_copy else branch)]
    return edits


def _branch_sources(document: Document, branches: dict[str, str], kind: str) -> dict[str, str]:
    """The `plural_sources` of an argument, less a category whose every count has a branch such as =1."""
    if kind == "select" or "other" not in branches:
        return {}
    texts = {name: branch.replace("#", "{#}") for name, branch in branches.items()}
    sources = plural_sources(document, texts, ordinal=kind == "selectordinal")
    if kind == "plural" and "one" in sources and branches.keys() & {"=0", "=1"}:
        counts = [count for count in counts_of_one(messages.locale_of(document)) if f"={count}" not in branches]
        if not counts:
            del sources["one"]
        elif counts == [1] and "one" in branches:  # as in French, if =0 has a branch
            sources["one"] = "one"
    return sources
