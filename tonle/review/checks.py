"""What a correction must keep, so that its document still works."""

from collections import Counter
from collections.abc import Iterable

import regex

from tonle.errors import BadRequest
from tonle.text.masking.protection_rules import PLACEHOLDER, is_unnumbered
from tonle.text.units.markers import MARKER, Markers, unmarked
from tonle.text.units.unit import Tag, Unit, text_of

# These are judgements.
_LONGEST_TEXT = 10_000  # characters, or as many times its source's as the next says
_MOST_GROWTH = 4
_MOST_NAMED = 10  # tags or placeholders in one message
_LONGEST_NAMED = 60

# Line ends, tabs, and what XML cannot hold.
_CONTROL = regex.compile(r"[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\ufffe\uffff]")


def checked_correction(text: str, source: str, markers: Markers, is_message: bool) -> str:
    """The correction without the space around it, or a refusal. `is_message` says that a program will format it."""
    text = text.strip()
    unit = unmarked(text, markers)
    source_unit = unmarked(source, markers)
    if not text_of(unit).strip():
        raise BadRequest("The correction has no text. Write the translation, or copy the source.")
    if len(text) > (limit := max(_LONGEST_TEXT, _MOST_GROWTH * len(source))):
        raise BadRequest(f"The correction is longer than the limit of {limit} characters. Shorten it.")
    _check_controls(text, source)
    if markers:
        _check_same("tag", MARKER.findall(text), MARKER.findall(source), may_add=False)
        _check_nesting(unit, source_unit)
    _check_placeholders(placeholders_in(unit), placeholders_in(source_unit), is_message)
    if is_message and any(text.count(brace) != source.count(brace) for brace in "{}"):
        raise BadRequest("The correction has other braces than its source, which programs read. Keep them as they are.")
    return text


def _check_controls(text: str, source: str) -> None:
    for character in Counter(_CONTROL.findall(text)) - Counter(_CONTROL.findall(source)):
        name = {"\n": "a line break", "\r": "a line break", "\t": "a tab"}.get(character, f"U+{ord(character):04X}")
        raise BadRequest(f"The correction has {name} that its source does not have. Remove it.")
    if text.count("\t") < source.count("\t"):
        raise BadRequest("The correction has lost a tab, which parts columns. Write each one that the source has.")


def _check_same(kind: str, written: list[str], wanted: list[str], may_add: bool) -> None:
    if lost := Counter(wanted) - Counter(written):
        raise BadRequest(f"The correction has lost the {_named(kind, lost)}. Write each one that the source has.")
    added = Counter(written) - Counter(wanted)
    if added and not may_add:
        raise BadRequest(f"The correction has added the {_named(kind, added)}. Write only those that the source has.")


def _check_nesting(unit: Unit, source: Unit) -> None:
    if _unpaired(unit) != _unpaired(source):
        raise BadRequest(
            "The correction's tags are out of order. Open each pair before you close it, and keep pairs nested."
        )


def _unpaired(unit: Unit) -> list[Tag]:
    """What is left when well-nested pairs are taken out. In a sound text, the halves of those that reach beyond it."""
    left: list[Tag] = []
    for part in unit:
        if isinstance(part, Tag) and part.kind in ("open", "close"):
            if part.kind == "close" and left[-1:] == [Tag("open", part.id)]:
                left.pop()
            else:
                left.append(part)
    return left


def _check_placeholders(written: list[str], wanted: list[str], is_message: bool) -> None:
    _check_same("placeholder", written, wanted, may_add=not is_message)
    in_order = list(filter(is_unnumbered, wanted))
    if len(written) == len(wanted) and list(filter(is_unnumbered, written)) != in_order:
        raise BadRequest(f"The {_named('placeholder', in_order)} get their values in that order. Keep it.")


def placeholders_in(unit: Unit) -> list[str]:
    return [match[0] for part in unit if isinstance(part, str) for match in PLACEHOLDER.finditer(part)]


def _named(kind: str, items: Iterable[str]) -> str:
    names = [item[:_LONGEST_NAMED] for item in items][:_MOST_NAMED]
    return f"{kind}{'s' if len(names) > 1 else ''} {', '.join(names)}"
