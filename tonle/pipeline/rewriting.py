"""How a request's text gives its units, and is written again with their translations."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from tonle.text.units.passes import PartialRewrite, has_inner_syntax, recording, replaying
from tonle.text.units.unit import Translate, Unit, text_of, translate_text

Rewrite = Callable[[str, Translate], str]  # a format: it passes a text's units through `translate`


class PlacedUnit(Struct):
    unit: Unit
    where: str


def rewrite_plain(text: str, translate: Translate) -> str:
    return translate_text(text, translate, "")


def units_of(text: str, rewrite: Rewrite) -> list[PlacedUnit]:
    if _is_one_unit(text, rewrite):
        return [PlacedUnit([text], "")]
    units: list[PlacedUnit] = []
    rewrite(text, recording(lambda unit, where: units.append(PlacedUnit(unit, where))))
    return units


def rewritten(text: str, rewrite: Rewrite, translations: Iterable[Unit]) -> str:
    """The text with a translation in place of each of its units."""
    if _is_one_unit(text, rewrite):
        (translation,) = translations
        return text_of(translation)
    return rewrite(text, replaying(translations))


def left_out_of(text: str, rewrite: Rewrite) -> list[str]:
    """Warnings about the prose that the format gives no unit for."""
    return rewrite.warnings_about(text) if isinstance(rewrite, PartialRewrite) else []


def _is_one_unit(text: str, rewrite: Rewrite) -> bool:
    """Whether the text is its own unit, so that no format need be run on it."""
    return rewrite is rewrite_plain and not has_inner_syntax(text)
