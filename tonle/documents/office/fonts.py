"""What Office needs to be told about a language: its tag, its font and its direction."""

from functools import lru_cache
from typing import NamedTuple

from babel.core import get_global

from tonle.text.scripts import script_of

_INDIC_SCRIPTS = ("Deva", "Beng", "Guru", "Gujr", "Orya", "Taml", "Telu", "Knda", "Mlym", "Sinh")
# Complex scripts have a font, size and weight of their own. These faces come with Windows or Office.
_COMPLEX_FONTS = {
    "Khmr": "Khmer UI",
    "Thai": "Leelawadee UI",
    "Laoo": "Lao UI",
    "Mymr": "Myanmar Text",
    "Thaa": "MV Boli",
    "Arab": "Arial",
    "Aran": "Arial",
    "Hebr": "Arial",
    "Tibt": "Microsoft Himalaya",
    **dict.fromkeys(_INDIC_SCRIPTS, "Nirmala UI"),
}


class OfficeLanguage(NamedTuple):
    tag: str  # such as km-KH
    font: str | None  # for a complex script only
    right_to_left: bool
    east_asian: bool


@lru_cache(maxsize=256)  # a judgement: more languages than one process is likely to meet
def office_language(language: str) -> OfficeLanguage:
    """Describe a language for Office. A tag that names no region gets the likeliest one."""
    base, *subtags = language.replace("_", "-").lower().split("-")
    script = script_of(language)
    named_regions = [subtag.upper() for subtag in subtags if len(subtag) == 2]
    region = named_regions[0] if named_regions else _likeliest_region(base, script)
    return OfficeLanguage(
        tag=f"{base}-{region}" if region else base,
        font=_COMPLEX_FONTS.get(script),
        right_to_left=script in ("Arab", "Aran", "Hebr", "Thaa"),
        east_asian=script in ("Hans", "Hant", "Jpan", "Kore"),
    )


def _likeliest_region(base: str, script: str) -> str:
    likely = get_global("likely_subtags")
    locale = str(likely.get(f"{base}_{script}") or likely.get(base, ""))  # such as km_Khmr_KH
    subtags = locale.split("_")
    return subtags[2] if len(subtags) > 2 else ""
