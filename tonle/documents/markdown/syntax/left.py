"""The prose that stays untranslated in a page's body: how it is noticed, and the warnings that name it."""

import regex

from tonle.text.markup.formulas import DISPLAYED

IRREGULAR_TABLE = (
    "A table was left as it was ({lines}), since its cells span rows or columns, or do not line up. "
    "Write it as a pipe table or in HTML."
)
IN_CODE = "Text in an expression, an export or an attribute was left as it was ({lines}). Translate it by hand."
IN_LATEX = "Text in a LaTeX environment was left as it was ({lines}). Write it as Markdown."
SHALLOW_BODY = (
    "Indented text was left as it was, as code ({lines}). "
    "If it belongs to the list above it, indent it as far as the item's first word."
)
TOO_DEEP = "Titles or tables that lie too deep in others were left as they were ({lines})."
_MOST_LINES_NAMED = 20  # A judgement.
_PHRASE = regex.compile(r"""["'`>]\s*+\p{Lu}\p{Ll}++,?(?: \p{L}++,?){0,9} \p{Ll}{2}""")  # "Read more" or <b>Read more
_TWO_WORDS = regex.compile(r"(?<![\\\w])\p{L}{2,}+,? \p{L}{2}")
_SIGN = regex.compile(
    r"""
      \A[-+]                # front matter
    | [-=]\+ | --\ ++--     # Pandoc's tables
    | \{ | =["'] | export\  # expressions, environments and attributes
    | \n(?:\ {4}|\t)        # indented code
    """,
    regex.VERBOSE,
)


def with_lines(warning: str, lines: set[int]) -> str:
    """One of the warnings above, with the first line of each block that it is about."""
    named = ", ".join(map(str, sorted(lines)[:_MOST_LINES_NAMED]))
    if len(lines) > _MOST_LINES_NAMED:
        named += f" and {len(lines) - _MOST_LINES_NAMED} more"
    return warning.format(lines=f"line {named}" if len(lines) == 1 else f"lines {named}")


def may_leave_prose(page: str) -> bool:
    """A cheap test, which is false for most pages."""
    return _SIGN.search(page) is not None


def has_phrase(code: str) -> bool:
    return _PHRASE.search(code) is not None


def is_environment_of_prose(source: str) -> bool:
    """Whether this is one such as LaTeX's `quote` or `abstract`, and no formula or listing."""
    return source.startswith("\\begin") and not DISPLAYED.fullmatch(source) and bool(_TWO_WORDS.search(source))
