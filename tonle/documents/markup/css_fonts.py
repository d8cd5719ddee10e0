"""The fonts that style sheets give to elements. Only the first font of a list counts."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->|<!\[CDATA\[|\]\]>", re.DOTALL)
_RULE = re.compile(r"(?:\A|(?<=[{};]))(?P<selectors>[^{};]*+)\{(?P<declarations>[^{}]*+)(?=\})")
_FONT = re.compile(r"(?<![\w-])font(?P<is_family>-family)?\s*+:(?P<value>[^;,!]*+)(?P<rest>[^;]*+)", re.IGNORECASE)
# In the shorthand, all that stands before the fonts, such as "bold 12px/1.5 ".
_UP_TO_SIZE = re.compile(
    r"""[^"']*(?:[0-9.](?:[a-z]{1,4}|%)|small(?:er)?|medium|larger?)(?:\s*+/\s*+\S++)?\s""", re.IGNORECASE
)
_SOURCE = re.compile(r"""(?:url|local)\(["'\s]*+(?:[^()"']*/)?([^()"'./]++)""")  # the name of a font, or of its file
_CONDITION = re.compile(
    r"""\[[^\[\]]*+\]                          # [lang]
      | ::?[\w-]++ (?:\([^()]*+\))?            # :hover
      | (?<![^\s+~>]) [^\s+~>]++ \s*+ [+~]     # h1 +
    """,
    re.VERBOSE,
)
_COMBINATOR = re.compile(r"[\s>]++")
_MARK = re.compile(r"[.#]?[\w-]++")
_INHERITED = ("", "inherit", "unset")

Marks = frozenset[str]  # what a selector can ask of an element, in lower case: p, .note and #top


class Font(NamedTuple):
    name: str
    is_important: bool = False


class Rule(NamedTuple):
    path: list[Marks]  # of some of an element's ancestors, and then of the element
    font: Font
    has_conditions: bool  # that are not looked at, so it may select more than a browser would

    @property
    def specificity(self) -> tuple[int, int, int]:
        signs = [mark[0] for marks in self.path for mark in marks]
        return signs.count("#"), signs.count("."), len(signs)

    def selects(self, ancestors: Sequence[Marks], element: Marks) -> bool:
        if not self.path[-1] <= element:
            return False
        remaining = iter(ancestors)
        return all(any(wanted <= ancestor for ancestor in remaining) for wanted in self.path[:-1])


def font_in(declarations: str) -> Font | None:
    """The font that a rule's declarations, or a `style` attribute, set."""
    font = None
    for found in _FONT.finditer(declarations):
        value = found["value"]
        if not found["is_family"] and (size := _UP_TO_SIZE.match(value)):
            value = value[size.end() :]
        font = Font(first_font(value), "important" in found["rest"])
    return font if font and font.name.lower() not in _INHERITED else None


def first_font(fonts: str) -> str:
    first, _, _ = fonts.partition(",")
    return first.strip("\"' \t\r\n")


def rules_in(sheet: str) -> Iterator[Rule]:
    for selectors, _, font in _blocks_with_fonts(sheet):
        if selectors.startswith("@"):
            continue
        for selector in selectors.lower().split(","):
            plain, conditions = _CONDITION.subn("", selector)
            path = [frozenset(_MARK.findall(step)) for step in _COMBINATOR.split(plain.strip())]
            yield Rule(path, font, has_conditions=bool(conditions))


def faces_in(sheet: str) -> Iterator[tuple[str, str]]:
    """Each name that `@font-face` makes, with the name of a font that it stands for."""
    for selectors, declarations, font in _blocks_with_fonts(sheet):
        if selectors.lower() == "@font-face":
            yield from ((font.name, source) for source in _SOURCE.findall(declarations))


def _blocks_with_fonts(sheet: str) -> Iterator[tuple[str, str, Font]]:
    for rule in _RULE.finditer(_COMMENT.sub(" ", sheet)):
        if font := font_in(rule["declarations"]):
            yield rule["selectors"].strip(), rule["declarations"], font
