"""Tells from a page alone which generator builds it.

A weak sign is enough to choose the dialect in which a page is read, since its syntax is only kept. Ids are added to
headings, and show as text in the wrong generator, so that takes one of the firm signs here.
"""

from typing import NamedTuple

import regex

from tonle.documents.markdown import slugs
from tonle.documents.markdown.front_matter import find_front_matter
from tonle.documents.markdown.page import Page
from tonle.documents.markdown.slugs import Generator
from tonle.documents.markdown.syntax.constructs import Dialect
from tonle.documents.markdown.syntax.patterns import NOTE_TYPE

_NO_SIGN = "(?!)"  # which matches nothing


class _Signs(NamedTuple):
    generator: Generator
    in_front_matter: regex.Pattern[str]  # at the start of a line
    in_syntax: regex.Pattern[str]  # at the start of a construct
    dialect: Dialect | None  # in which a page with such front matter is read


def _signs(generator: Generator, key: str = _NO_SIGN, syntax: str = _NO_SIGN, dialect: Dialect | None = None) -> _Signs:
    return _Signs(generator, regex.compile(f"(?m)^(?:{key})"), regex.compile(f"\0(?:{syntax})"), dialect)


_DOCUSAURUS_OR_VITEPRESS = slugs.DOCUSAURUS._replace(attribute=slugs.plain_attribute)  # both read a bare brace
_SIGNS = [  # the first that is found counts
    _signs(slugs.GITHUB, r"pubDate:|sidebar:\s+order:", r"import [^\0]*(?:@astrojs|nextra)"),  # which take only HTML
    _signs(slugs.HUGO, r"\+\+\+|\{|(?:weight|link[Tt]itle|lastmod|cascade|book[A-Z]\w+):", r"\{\{[<%]"),
    _signs(
        slugs.DOCUSAURUS,
        r"(?:sidebar_label|sidebar_position|hide_table_of_contents):",
        r"import [^\0]*['\"]@(?:theme|site|docusaurus)/",
        dialect="mdx",  # even in a .md file
    ),
    _signs(slugs.MKDOCS, r"hide:", r"!!!|\?\?\?|===|--8<--", dialect="mkdocs"),
    _signs(slugs.VITEPRESS, r"(?:outline|hero|titleTemplate|editLink):", rf":::+ {NOTE_TYPE}|<<< @|\[\[toc\]\]"),
    _signs(slugs.DOCUSAURUS, r"hide_title:|id: *[a-z][a-z-]*+\s+title:", rf":::+{NOTE_TYPE}\[|\\\{{#|\{{/\* #"),
    _signs(_DOCUSAURUS_OR_VITEPRESS, syntax=rf":::+{NOTE_TYPE}"),
    _signs(
        slugs.PANDOC,
        r"(?:bibliography|documentclass|header-includes|geometry|output):",
        r"% |:::+ *\{[.#]",
        dialect="pandoc",
    ),
    _signs(slugs.HUGO, r"draft:"),
]
# Of a .mdx file, where the bare brace of another generator's id would start JavaScript and stop the build.
_READS_MDX = {
    slugs.GITHUB: slugs.GITHUB,
    slugs.DOCUSAURUS: slugs.DOCUSAURUS,
    _DOCUSAURUS_OR_VITEPRESS: slugs.DOCUSAURUS,
}


class RecognizedPage(NamedTuple):
    front_matter: str
    body: Page
    generator: Generator  # GitHub's, if it shows none


def read_page(text: str, is_mdx: bool = False) -> RecognizedPage:
    """`is_mdx` is for a file whose name says so."""
    front_matter = find_front_matter(text)
    in_front_matter = [signs for signs in _SIGNS if signs.in_front_matter.search(front_matter)] if front_matter else []
    dialect = next((signs.dialect for signs in in_front_matter if signs.dialect), None)
    body = Page(text.removeprefix(front_matter), "mdx" if is_mdx else dialect)
    return RecognizedPage(front_matter, body, _generator(in_front_matter, body, is_mdx))


def _generator(in_front_matter: list[_Signs], body: Page, is_mdx: bool) -> Generator:
    constructs = "".join("\0" + source for source in body.syntax_sources())
    if in_front_matter or constructs:
        for signs in _SIGNS:
            generator = _READS_MDX.get(signs.generator) if is_mdx else signs.generator
            if generator and (signs in in_front_matter or signs.in_syntax.search(constructs)):
                return generator
    return slugs.VITEPRESS if body.dialect == "vitepress" else slugs.GITHUB
