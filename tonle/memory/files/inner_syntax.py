"""Takes out of a pair's text what formats take out before the pipeline meets it: ICU's syntax, markup, accelerators."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from tonle.documents.catalogues.accelerators import keep_accelerator
from tonle.documents.catalogues.message_markup import has_markup
from tonle.documents.io.literals import keep_literals
from tonle.memory.files.matching_tags import Mismatch
from tonle.memory.files.pairs import Side
from tonle.text.markup.reading import read_markup
from tonle.text.masking.protection import BLANK
from tonle.text.units.builder import TagNumbering
from tonle.text.units.icu import find_arguments, is_icu_message
from tonle.text.units.ordinals import with_ordinals
from tonle.text.units.unit import Tag, Unit, characters_and_tags, merge, text_of

Sides = tuple[Side, Side]

_DEEPEST = 8  # as deeply as `with_icu` reads arguments
_IMAGE = re.compile(r"(<img\b[^<>]*>)", re.IGNORECASE)
_LINE_BREAK = re.compile(r"<br\b|$", re.IGNORECASE)  # the markup of a break that ends no block


def _passed_on(unit: Unit, step: Callable[..., object]) -> Unit:
    """What a step of a format, which takes a unit and a `change`, passes on."""
    seen = []

    def note(inner: Unit) -> Unit:
        seen.append(inner)
        return inner

    step(unit, change=note)
    return seen[0] if seen else unit


def with_tags(source: Side, target: Side) -> Sides:
    """The sides with tags for the markup in their text. If the source has raised ordinals, each becomes one word."""
    source = _with_markup(source)
    target = _with_markup(target)
    lowered = _with_plain_ordinals(source)
    return (source, target) if lowered.unit == source.unit else (lowered, _with_plain_ordinals(target))


def _with_markup(side: Side) -> Side:
    unit, markup = read_markup(side.unit)
    return Side(unit, {**side.markup, **markup}, side.links, markup)


def _with_plain_ordinals(side: Side) -> Side:
    def step(unit: Unit, change: Callable[[Unit], Unit]) -> Unit:
        return with_ordinals(lambda inner, _: change(inner))(unit, "")

    return side._replace(unit=_passed_on(side.unit, step))


def without_accelerators(source: Side, target: Side, marks: str) -> Sides | None:
    """The two labels, if the source has an accelerator. That shows a lone mark in the translation to be one too."""
    for mark in marks:
        step = partial(keep_accelerator, marks=mark)
        label = _passed_on(source.unit, step)
        if label == source.unit:
            continue
        translation = _passed_on(target.unit, step)
        lone_mark = re.compile(rf"(?<!{mark}){mark}(?=\w)(?!{mark}|\w+;)")
        if translation == target.unit and len(lone_mark.findall(text_of(translation))) == 1:
            translation = [lone_mark.sub("", part) if isinstance(part, str) else part for part in translation]
        return source._replace(unit=label), target._replace(unit=translation)
    return None


def with_literals(source: Side, target: Side) -> Sides | None:
    """The sides with tags for key chords, date patterns and file filters, if they have some, and the same."""
    tagged_source, literals = _with_literals(source)
    if not literals:
        return None
    tagged_target, others = _with_literals(target)
    return (tagged_source, tagged_target) if literals == others else None


def _with_literals(side: Side) -> tuple[Side, list[str]]:
    unit = _passed_on(side.unit, keep_literals)
    own_parts = set(side.unit)
    tags = [part for part in unit if isinstance(part, Tag) and part not in own_parts]
    # The step writes a tag's literal back, if it is answered with that tag alone.
    literals = {tag: text_of(keep_literals(side.unit, lambda _: [tag]) or []) for tag in tags}  # noqa: B023
    return Side(unit, {**side.markup, **literals}, side.links), sorted(literals.values())


def with_images(source: Side, target: Side) -> Sides | None:
    """The sides with an object for each <img>, if the source has one. HTML makes it one, and plain text does not."""
    if not _IMAGE.search(text_of(source.unit)):
        return None
    return _with_images(source), _with_images(target)


def _with_images(side: Side) -> Side:
    numbering = TagNumbering(len(side.unit))  # which is more than any of its ids
    markup = dict(side.markup)
    unit: Unit = []
    for part in side.unit:
        pieces: Unit = list(_IMAGE.split(part)) if isinstance(part, str) else [part]
        for index in range(1, len(pieces), 2):
            tag = numbering.next("object")
            markup[tag] = str(pieces[index])
            pieces[index] = tag
        unit += pieces
    return Side(merge(unit), markup, side.links)


def branches(source: Side, target: Side) -> Iterator[Sides]:
    """The text around an ICU message's arguments, and each branch, with the like of the translation."""
    if not is_icu_message(text_of(source.unit)):
        yield source, target
        return
    translations = dict(_branches_of(target, characters_and_tags(target.unit), (), False))
    for path, branch in _branches_of(source, characters_and_tags(source.unit), (), False):
        # A language with no form for one, such as Khmer, uses that for other counts.
        fallback = tuple(step.replace(",plural one", ",plural other") for step in path)
        translation = translations.get(path) or translations.get(fallback)
        if translation:
            yield branch, translation
        elif not path:
            raise Mismatch("its translation is not the same kind of ICU message")


def _branches_of(
    side: Side, items: Unit, path: tuple[str, ...], in_plural: bool
) -> Iterator[tuple[tuple[str, ...], Side]]:
    """A message and its branches, each after the arguments and selectors that lead to it."""
    text = "".join(item if isinstance(item, str) else BLANK for item in items)
    markup = dict(side.markup)
    items = list(items)

    def put_object(start: int, end: int, name: str) -> None:
        tag = Tag("object", -1 - start)  # negative, unlike those of the file's own tags
        markup[tag] = name
        items[start:end] = [tag, *[""] * (end - start - 1)]

    for argument in find_arguments(text) if len(path) < _DEEPEST else ():
        start, end = argument.span
        name = f"{text[start + 1 : end].partition(',')[0].strip()},{argument.kind}"
        for (first, last), (name_start, name_end) in zip(argument.branches, argument.selectors(text), strict=True):
            step = f"{name} {text[name_start:name_end]}"
            yield from _branches_of(side, items[first:last], (*path, step), in_plural or argument.kind != "select")
        put_object(start, end, f"{{{name}}}")
    for index, item in enumerate(items):
        if in_plural and item == "#":
            put_object(index, index + 1, "#")
    unit = merge(items)
    if not is_well_nested(unit):
        raise Mismatch("its tags cross the branches of an ICU message")
    yield path, Side(unit, markup, side.links)


def is_well_nested(unit: Unit) -> bool:
    open_ids = []
    for part in unit:
        if isinstance(part, str):
            continue
        if part.kind == "open":
            open_ids.append(part.id)
        elif part.kind == "close" and (not open_ids or open_ids.pop() != part.id):
            return False
    return not open_ids


def blocks(source: Side, target: Side) -> list[Sides]:
    """A message of HTML by its paragraphs, each of which is a unit of its own, if both sides have as many."""
    if not has_markup("".join(source.markup.values())):
        return [(source, target)]
    own = _blocks_of(source)
    others = _blocks_of(target)
    if len(own) != len(others) or not all(is_well_nested(side.unit) for side in own + others):
        return [(source, target)]
    return list(zip(own, others, strict=True))


def _blocks_of(side: Side) -> list[Side]:
    units: list[Unit] = [[]]
    for part in side.unit:
        if isinstance(part, Tag) and part.kind == "break" and not _LINE_BREAK.match(side.markup.get(part, "")):
            units.append([])
        else:
            units[-1].append(part)
    return [side._replace(unit=unit) for unit in units if text_of(unit).strip()]
