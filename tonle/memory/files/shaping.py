"""From a file's pair to a memory's entries, in the shape in which the pipeline will meet the same text."""

import re
from collections.abc import Iterator

from tonle.documents.catalogues.accelerators import ALL_MARKS
from tonle.documents.io.escaping import FORBIDDEN_IN_XML, xml_safe
from tonle.memory.entry import Entry
from tonle.memory.files.inner_syntax import (
    Sides,
    blocks,
    branches,
    with_images,
    with_literals,
    with_tags,
    without_accelerators,
)
from tonle.memory.files.matching_tags import Mismatch, check_placeholders, matched
from tonle.memory.files.pairs import LONGEST_TEXT, Pair, Side
from tonle.text.scripts import has_letters
from tonle.text.units.passes import has_inner_syntax
from tonle.text.units.unit import Unit, merge, text_of

_INVISIBLE = " \u200b\u200c\u200d\ufeff"
_MOST_PARTS = 1000  # texts and tags on one side. A judgement: more than a page of formatting
# Without one of these, a translation has no markup, placeholder or accelerator, and can be exported as it is.
_SIGN_OF_SYNTAX = re.compile(rf"[%&~_*`<\[{{\\$|{FORBIDDEN_IN_XML}]")


def entries_of(pair: Pair) -> list[Entry]:
    """A pair's entries. Raises Mismatch, which says why, if it is not a person's translation that can be used."""
    source = text_of(pair.source.unit).strip()
    target = text_of(pair.target.unit).strip()
    if not source or not (pair.is_shaped or has_letters(source)):
        raise Mismatch("its source has no words")
    if not target.strip(_INVISIBLE):
        raise Mismatch("it has no translation")
    parts = max(len(pair.source.unit), len(pair.target.unit))
    if len(source) > LONGEST_TEXT or len(target) > LONGEST_TEXT or parts > _MOST_PARTS:
        raise Mismatch(f"it has more than {LONGEST_TEXT:,} characters, or too many tags. Split it")
    if source == target and not pair.is_approved:
        raise Mismatch("its translation only repeats its source")
    if pair.is_shaped:
        return [matched(pair.source, pair.target)]
    if parts == 1 and pair.accelerators is None and _is_plain(source, target):
        return [Entry([source], [target])]

    entries = [_entry(*sides) for sides in _shapes(pair) if has_letters(text_of(sides[0].unit))]
    if not entries:
        raise Mismatch("its source has only code or markup")
    return entries


def _is_plain(source: str, target: str) -> bool:
    """A quick test that most prose passes."""
    return not (_SIGN_OF_SYNTAX.search(source) or _SIGN_OF_SYNTAX.search(target) or has_inner_syntax(source))


def _shapes(pair: Pair) -> Iterator[Sides]:
    for wording in _wordings(pair):
        for source, target in branches(*wording):
            sides = with_tags(source, target)
            yield from [sides] if pair.accelerators is None else blocks(*sides)


def _wordings(pair: Pair) -> Iterator[Sides]:
    """The pair in each form that formats give its text. Mostly there is one."""
    sides = _cleaned(pair.source), _cleaned(pair.target)
    if pair.accelerators is None:
        variants = [_labels_if_plainly_marked(*sides), with_images(*sides)]
    else:
        sides = without_accelerators(*sides, pair.accelerators) or sides
        variants = [with_literals(*sides), with_images(*sides)]
    yield sides
    yield from filter(None, variants)


def _labels_if_plainly_marked(source: Side, target: Side) -> Sides | None:
    """The labels of a pair that has come from a message file, as each side shows by marking a word of its own."""
    labels = without_accelerators(source, target, ALL_MARKS)
    if not labels:
        return None
    target_words = _marked_words(target, labels[1])
    return labels if target_words and target_words != _marked_words(source, labels[0]) else None


def _marked_words(written: Side, label: Side) -> set[str]:
    return set(text_of(written.unit).split()) - set(text_of(label.unit).split())


def _cleaned(side: Side) -> Side:
    return side._replace(unit=[xml_safe(part) if isinstance(part, str) else part for part in side.unit])


def _entry(source: Side, target: Side) -> Entry:
    entry = matched(source, target, is_trimmed=True)
    if not text_of(entry.target).strip():
        raise Mismatch("its translation has only markup")
    check_placeholders(text_of(entry.source), text_of(entry.target))
    return Entry(_stripped(entry.source), _stripped(entry.target), entry.markup)


def _stripped(unit: Unit) -> Unit:
    if isinstance(unit[0], str):
        unit[0] = unit[0].lstrip()
    if isinstance(unit[-1], str):
        unit[-1] = unit[-1].rstrip()
    return merge(unit)
