"""One of a memory's translations."""

from msgspec import Struct

from tonle.text.units.unit import Tag, Unit


class Entry(Struct, array_like=True, omit_defaults=True):
    """A sentence or a longer unit, and a person's translation of it. A tag has the same id on both sides."""

    source: Unit
    target: Unit
    markup: list[tuple[Tag, str]] = []  # what the tags stood for in an imported file, to export them again
