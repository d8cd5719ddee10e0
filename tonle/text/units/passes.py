"""A format is run twice: to note its units, and then to put their translations in."""

from collections.abc import Callable, Iterable

from tonle.text.units.icu import with_icu
from tonle.text.units.unit import Translate, Unit


def recording(record: Callable[[Unit, str], object]) -> Translate:
    def note(unit: Unit, where: str) -> Unit:
        record(unit, where)
        return unit

    return with_icu(note)


def replaying(translations: Iterable[Unit]) -> Translate:
    remaining = iter(translations)
    return with_icu(lambda unit, where: next(remaining))
