"""Runs: the stretches that Office cuts a paragraph's text into, wherever its formatting changes.

A format reads a paragraph into a `RunGroup`, which `run_units.translate_runs` translates.
"""

from collections.abc import Hashable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal, NamedTuple

from tonle.documents.io.elements import Element, name_of, qualified
from tonle.documents.io.escaping import xml_safe
from tonle.text.masking.protection import takes_exponent

# Properties about language, proofing and script, which do not change how a run looks.
_INVISIBLE_PROPERTIES = {"lang", "altLang", "noProof", "dirty", "err", "smtClean", "hint", "cs", "rtl"}
# A judgement: properties come first, and this leaves room for a few bookmarks or comments before them.
_MOST_LEADING_CHILDREN = 8

MarkKind = Literal["anchor", "object", "break"]  # the kinds of `Tag` that are not pairs
Formatting = frozenset[Hashable]  # equal for runs that a reader cannot tell apart


class SourceElement(NamedTuple):
    """An element that is written back as it was."""

    element: Element
    run: Element | None = None  # the run that it lay in. It is written back in a run of its own, like this one


class RunText(NamedTuple):
    """Text to translate, from one element of a run."""

    text: str
    run: Element
    element: Element
    formatting: Formatting


class InlineMark(NamedTuple):
    """Something amid the text that is not translated, such as a bookmark, a picture or a tab."""

    kind: MarkKind
    source: list[SourceElement]


@dataclass
class RunGroup:
    """A paragraph, or words in it that something encloses.

    They are enclosed either by a `holder`, such as a link, or by what lies `before` and `after` them, such as the
    start and end of a field.
    """

    items: list["RunItem"]
    holder: Element | None = None  # the parent of the runs
    source: list[SourceElement] = field(default_factory=list)  # the whole group, as it stands among its neighbours
    before: list[SourceElement] = field(default_factory=list)
    after: list[SourceElement] = field(default_factory=list)


RunItem = RunText | InlineMark | RunGroup


def leading_child(element: Element, name: str) -> Element | None:
    """The child of that name among the first few, so that a long run or table is not searched to its end."""
    for candidate in islice(element, _MOST_LEADING_CHILDREN):
        if name_of(candidate) == name:
            return candidate
    return None


def ensure_child(parent: Element, name: str, order: Sequence[str] = ()) -> Element:
    """The child of that name, which is added if there is none.

    Office's schemas fix the order of children, so a new one goes after those that precede it in `order`, or first.
    A name that `order` lacks follows all that it has. Only children in the parent's namespace count, since an
    extension may use the same name for something that comes last, as w14:shadow does.
    """
    namespace = qualified(parent, "")
    existing = next(parent.iterchildren(namespace + name), None)
    if existing is not None:
        return existing
    position = 0
    if order:
        earlier_names = order[: order.index(name)] if name in order else order
        for index, sibling in enumerate(parent):
            if name_of(sibling) in earlier_names and sibling.tag.startswith(namespace):
                position = index + 1
    added = parent.makeelement(namespace + name)
    parent.insert(position, added)
    return added


def is_properties(element: Element) -> bool:
    """Whether the element describes its parent, as `pPr` does a paragraph, and is no part of its content."""
    return name_of(element).endswith(("Pr", "fldData"))


def formatting_of(run: Element) -> Formatting:
    """Those of a run's properties that a reader can see."""
    properties = leading_child(run, "rPr")
    if properties is None:
        return frozenset()
    visible: set[Hashable] = set()
    for element in properties.iter("{*}*"):
        name = name_of(element)
        if name in _INVISIBLE_PROPERTIES:
            continue
        attributes = [
            (key, value) for key, value in element.items() if str(key).rpartition("}")[2] not in _INVISIBLE_PROPERTIES
        ]
        if name == "rPrChange":  # each run has an id of its own for the same tracked change
            attributes = [(key, value) for key, value in attributes if key != qualified(element, "id")]
        # An empty <b/> means bold, but these two say nothing without attributes.
        if attributes or name not in ("rPr", "rFonts"):
            visible.add((name, frozenset(attributes)))
    return frozenset(visible)


def run_like(template: Element, content: Element | str) -> Element:
    """A new run with the template's properties. Its last child is the content."""
    run = template.makeelement(template.tag, template.attrib)  # type: ignore[arg-type]
    properties = leading_child(template, "rPr")
    if properties is not None:
        run.append(deepcopy(properties))
    if isinstance(content, str):
        text = run.makeelement(run.tag.removesuffix("r") + "t")
        text.text = xml_safe(content)
        run.append(text)
    else:
        run.append(content)
    return run


def raised_number_kind(text_before: str) -> MarkKind:
    """The mark for a raised number, which would change the word before it if it were read as part of that word.

    A power, as in m², is an object. A citation is an anchor.
    """
    return "object" if takes_exponent(text_before) else "anchor"
