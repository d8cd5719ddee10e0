"""How each generator makes a heading's id, or *slug*, from its words, and how a page can state an id instead.

No way to state one suits them all: `{#id}` shows as text on GitHub and in plain MkDocs, Hugo drops `<a id="id">`, and
Docusaurus does not count it.
"""

import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import regex

_EMOJI = regex.compile(r"(?<!\w):[a-z][\w+-]*+:")  # :tada: or :material-check:


def _github_slug(text: str) -> str:
    return regex.sub(r"[^\p{L}\p{M}\p{N}_ -]", "", text.lower()).replace(" ", "-")


def _hugo_slug(text: str) -> str:
    return regex.sub(r"[^\p{L}\p{Nd}_ -]", "", text.strip().lower()).replace(" ", "-") or "heading"


def _mkdocs_slug(text: str) -> str:
    letters = unicodedata.normalize("NFKD", _EMOJI.sub("", text)).encode("ascii", "ignore").decode()
    words = regex.sub(r"[^\w\s-]", "", letters).strip().lower()
    return regex.sub(r"[\s-]+", "-", words)


def _pymdownx_slug(text: str) -> str:
    return regex.sub(r"[^\p{L}\p{N}_ -]", "", _EMOJI.sub("", text).strip().lower()).replace(" ", "-")


def _vitepress_slug(text: str) -> str:
    letters = regex.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", _EMOJI.sub("", text)))
    slug = regex.sub(r"[\s!-/:-@\[-`{-~“”‘’]+", "-", letters).strip("-").lower()
    return regex.sub(r"^(?=[0-9])", "_", slug)


def _pandoc_slug(text: str) -> str:
    words = regex.sub(r"-{2,}|\.{3}|[^\p{L}\p{N}\s_.-]", "", text.lower()).split()
    return regex.sub(r"^\P{L}+", "", "-".join(words)) or "section"


def plain_attribute(slug: str) -> str:
    return f"{{#{slug}}}"


def _escaped(slug: str) -> str:
    """For a generator that reads emphasis first, to which __init__ would be bold."""
    return regex.sub(r"(?<![^\W_])_|_(?![^\W_])", r"\\_", slug)


def _mkdocs_attribute(slug: str) -> str:
    """Common plugins read {# as the start of a Jinja comment, and #404 as a link to an issue."""
    return f'{{ id="{_escaped(slug)}" }}' if slug[0].isdigit() else f"{{ #{_escaped(slug)} }}"


def _mdx_attribute(slug: str) -> str:
    """MDX reads a bare brace as JavaScript. Docusaurus escapes it too, but only with its `mdx1Compat` option."""
    return "\\" + plain_attribute(_escaped(slug))


class Generator(NamedTuple):
    """How a program that shows Markdown names headings."""

    slug: Callable[[str], str]
    attribute: Callable[[str], str] | None = None  # writes an id to end a heading. Without it, HTML is used
    separator: str = "-"  # before the number of a repeated heading
    first_level: int = 1  # the highest level of heading that has an id
    has_own_slugs: bool = False  # the site has replaced `slug` with code of its own, so only links can show them


GITHUB = Generator(_github_slug)
HUGO = Generator(_hugo_slug, plain_attribute)
MKDOCS = Generator(_mkdocs_slug, separator="_")
DOCUSAURUS = Generator(_github_slug, _mdx_attribute, first_level=2)
VITEPRESS = Generator(_vitepress_slug, plain_attribute)
PANDOC = Generator(_pandoc_slug, plain_attribute)
ALL_SLUG_RULES = (GITHUB, MKDOCS, VITEPRESS, HUGO, PANDOC, MKDOCS._replace(slug=_pymdownx_slug))


def mkdocs_with(configuration: str) -> Generator:
    """MkDocs, as the text of a mkdocs.yml sets it up."""
    has_attributes = regex.search(r"(?m)^[^#\n]*?(?:\battr_list\b|- *(?:\w+\.)*extra\b)", configuration)
    keeps_all_letters = regex.search(r"(?m)^[^#\n]*?pymdownx\.slugs", configuration)
    slug = _pymdownx_slug if keeps_all_letters else _mkdocs_slug
    return MKDOCS._replace(slug=slug, attribute=_mkdocs_attribute if has_attributes else None)
