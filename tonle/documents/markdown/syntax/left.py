"""The prose that stays untranslated in a page's body: how it is noticed, and the warnings that name it."""

import regex

from tonle.text.markup.formulas import DISPLAYED

IRREGULAR_TABLE = (
    "The table at line {line} was left as it was, since its cells span rows or columns, or do not line up. "
    "Write it as a pipe table or in HTML."
)
IN_CODE = "Text in an expression, an export or an attribute near line {line} was left as it was. Translate it by hand."
IN_LATEX = "Text in the LaTeX environment near line {line} was left as it was. Write it as Markdown."
SHALLOW_BODY = (
    "The indented text at line {line} was left as it was, as code. "
    "If it belongs to the list above it, indent it as far as the item's first word."
)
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


def may_leave_prose(page: str) -> bool:
    """A cheap test, which is false for most pages."""
    return _SIGN.search(page) is not None


def has_phrase(code: str) -> bool:
    return _PHRASE.search(code) is not None


def is_environment_of_prose(source: str) -> bool:
    """Whether this is one such as LaTeX's `quote` or `abstract`, and no formula or listing."""
    return source.startswith("\\begin") and not DISPLAYED.fullmatch(source) and bool(_TWO_WORDS.search(source))
