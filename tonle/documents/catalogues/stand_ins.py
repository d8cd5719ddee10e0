"""Hiding a format's own placeholders behind {0}, {1} and so on, which every translation keeps.

They are text and not tags, so that they can stand anywhere, as in <a href="%url%">.
"""

import re
from collections.abc import Callable
from itertools import count

from tonle.text.units.unit import Unit, text_of

# %name%, which a program such as Symfony replaces itself. It is told from two printf arguments with no space between.
VARIABLE = re.compile(
    r"""
    (?<![0-9]) %
    (?: [A-Za-z_][\w.-]{3,60}+ (?<![._-]) % (?![sd]s?\b)  # but not the start of %dmin%ds
      | [A-Za-z_]\w{0,2}+ % (?![A-Za-z(]|\.[0-9])         # or of %dx%d
    )
    (?! [0-9{@] | %(?![A-Za-z]) )                         # or of %dh%02d, %s%{name}, %ld%@ or %ld%%
    """,
    re.VERBOSE | re.ASCII,
)
_STAND_IN = re.compile(r"\{[0-9]+\}")


def keep_placeholders(unit: Unit, placeholder: re.Pattern[str], change: Callable[[Unit], Unit | None]) -> Unit | None:
    """Change a unit while a stand-in takes the place of each match."""
    text = text_of(unit)
    if not placeholder.search(text):
        return change(unit)
    taken = set(_STAND_IN.findall(text))
    names = (f"{{{number}}}" for number in count())
    free_names = (name for name in names if name not in taken)
    originals: dict[str, str] = {}

    def hide(found: re.Match[str]) -> str:
        name = next(free_names)
        originals[name] = found[0]
        return name

    def restore(name: re.Match[str]) -> str:
        return originals.get(name[0], name[0])

    changed = change([placeholder.sub(hide, part) if isinstance(part, str) else part for part in unit])
    if changed is None:
        return None
    return [_STAND_IN.sub(restore, part) if isinstance(part, str) else part for part in changed]


def with_stand_ins(text: str, placeholder: re.Pattern[str], change: Callable[[str], str]) -> str:
    """`keep_placeholders` for a text with no tags."""
    changed = keep_placeholders([text], placeholder, lambda unit: [change(text_of(unit))])
    assert changed
    return text_of(changed)
