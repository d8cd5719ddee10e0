"""A format is run twice: to note its units, and then to put their translations in."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tonle.text.markup.reading import may_have_markup, with_markup
from tonle.text.units.icu import is_icu_message, with_icu
from tonle.text.units.ordinals import has_raised_letters, with_ordinals
from tonle.text.units.unit import Translate, Unit


@dataclass(frozen=True)
class PartialRewrite:
    """The format of a request's text, if it may leave some prose as it is. It says which."""

    rewrite: Callable[[str, Translate], str]
    warnings_about: Callable[[str], list[str]]

    def __call__(self, text: str, translate: Translate) -> str:
        return self.rewrite(text, translate)


def recording(record: Callable[[Unit, str], object]) -> Translate:
    """The first pass: gives each unit and where it is to `record`, and leaves it unchanged."""

    def note(unit: Unit, where: str) -> Unit:
        record(unit, where)
        return unit

    return with_inner_syntax(note)


def replaying(translations: Iterable[Unit]) -> Translate:
    """The second pass: answers with the translations, in the order that their units were recorded."""
    remaining = iter(translations)
    return with_inner_syntax(lambda unit, where: next(remaining))


def with_inner_syntax(translate: Translate) -> Translate:
    """Wrap `translate` so that it sees only the prose of a unit whose text has a syntax of its own, in any format."""
    return with_icu(with_markup(with_ordinals(translate)))


def has_inner_syntax(text: str) -> bool:
    """False if `with_inner_syntax` would pass this text on as it is."""
    return is_icu_message(text) or may_have_markup(text) or has_raised_letters(text)
