"""A unit as a text that a person can edit, with a numbered marker for each tag: Press <1>Save</1> or <2/>."""

import re
from itertools import count

from tonle.text.units.unit import Tag, Unit, merge, text_of

MARKER = re.compile(r"(</?[0-9]{1,6}>|<[0-9]{1,6}/>)")
Markers = dict[str, Tag]

_FORMS = {"open": "<{}>", "close": "</{}>"}
_ALONE = "<{}/>"


def markers_for(*units: Unit) -> Markers:
    """A marker for each tag of the units, numbered in order. A number that their text uses so is passed over."""
    tags = [part for unit in units for part in unit if isinstance(part, Tag)]
    if not tags:
        return {}
    taken = {int(marker.strip("</>")) for unit in units for marker in MARKER.findall(text_of(unit))}
    free_numbers = (number for number in count(1) if number not in taken)
    numbers = dict(zip(dict.fromkeys(tag.id for tag in tags), free_numbers, strict=False))
    return {_FORMS.get(tag.kind, _ALONE).format(numbers[tag.id]): tag for tag in tags}


def marked(unit: Unit, markers: Markers) -> str:
    by_tag = {tag: marker for marker, tag in markers.items()}
    return "".join([part if isinstance(part, str) else by_tag[part] for part in unit])


def unmarked(text: str, markers: Markers) -> Unit:
    """The unit that a text stands for. What is none of the markers is text."""
    return merge(markers.get(part, part) for part in MARKER.split(text))
