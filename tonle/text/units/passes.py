"""A format is run twice: to note its units, and then to put their translations in."""

from collections.abc import Callable, Iterable

from tonle.text.units.icu import with_icu
from tonle.text.units.unit import Translate, Unit


def recording(record: Callable[[Unit, str], object]) -> Translate:
    """The first pass: gives each unit and where it is to `record`, and leaves it unchanged."""

    def note(unit: Unit, where: str) -> Unit:
        record(unit, where)
        return unit

    return with_icu(note)


def replaying(translations: Iterable[Unit]) -> Translate:
    """The second pass: answers with the translations, in the order that their units were recorded."""
    remaining = iter(translations)
    return with_icu(lambda unit, where: next(remaining))
