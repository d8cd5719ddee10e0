"""Keeps links to headings alive, by writing down the id that each heading had before it was translated."""

from collections import Counter
from collections.abc import Collection
from urllib.parse import unquote

import regex

from tonle.documents.markdown.generators import RecognizedPage, read_page
from tonle.documents.markdown.headings import ATTRIBUTES, Heading, find_headings
from tonle.documents.markdown.page import Page
from tonle.documents.markdown.slugs import ALL_SLUG_RULES, GITHUB, Generator, plain_attribute
from tonle.tasks import interruptible
from tonle.text.edits import Edit, splice

_FRAGMENT = regex.compile(
    r"""(?:\]\(|\]:|\bhref=|\bto=|\blink:)[ \t]*+["'<]?"""  # [a](, [a]:, href=" and so on
    r"""(?!\w+://)(?P<page>[^\s#"'<>()]{0,500}+)"""  # the page, if it is another, and not on another site
    r"""\#(?P<fragment>[^\s"'<>()]++)"""
)
_HTML_ID = regex.compile(r"""<\w[^<>]*?\s(?:id|name)=["']?(?P<id>[^\s"'<>]++)""")
# [a](../setup.md), but not CONTRIBUTING.md and the like, to which a README that stands alone links.
_LINK_TO_NEIGHBOUR = regex.compile(r"\](?:\(|: ?)(?:[\w.-]++/)*+[a-z0-9_-]++\.md\b")
_ONE_OF_SEVERAL = GITHUB._replace(first_level=2)  # the first heading is the page's title, to which few link


def keep_anchors(source: RecognizedPage, translation: str) -> str:
    """The translation of a page's body, with their old ids on the headings that changed.

    A page that shows its generator, or links to its neighbours, is part of a site, where any heading may be linked
    to. On another page, only the headings that it links to itself get an id.
    """
    text = source.front_matter + source.body.text
    linked = {fragment for _, fragment in links_to_headings(text)} if "#" in text else set()
    generator = source.generator
    # With front matter it may be Hugo's, which would warn of each piece of HTML.
    has_neighbours = ".md" in text and not source.front_matter and _LINK_TO_NEIGHBOUR.search(text)
    if generator == GITHUB and not (linked or has_neighbours or "{" in text):
        return translation
    before = find_headings(source.body)
    after = find_headings(Page(translation, source.body.dialect))
    if len(before) != len(after):
        return translation
    generator = _as_headings_show(generator, before)
    if generator == GITHUB and has_neighbours:
        generator = _ONE_OF_SEVERAL
    ids = _ids(text, before, generator, linked)
    changed = [(new, id) for old, new, id in zip(before, after, ids, strict=True) if new.text != old.text]
    return _with_ids(translation, changed, generator)


def pin_anchors(page: str, generator: Generator | None, linked: Collection[str], is_mdx: bool = False) -> str:
    """A page that is yet to be translated, with ids on all headings, or if `generator` is None on those `linked`."""
    front_matter, body, shown = read_page(page, is_mdx)
    headings = find_headings(body)
    if generator and not generator.has_own_slugs:
        linked = ()
    generator = generator or _as_headings_show(shown, headings)
    ids = _ids(page, headings, generator, linked)
    return front_matter + _with_ids(body.text, list(zip(headings, ids, strict=True)), generator)


def links_to_headings(page: str) -> list[tuple[str, str]]:
    """What comes before and after the # in each of a page's links to itself and to its neighbours."""
    return [(unquote(link["page"]), unquote(link["fragment"])) for link in _FRAGMENT.finditer(page)]


def _as_headings_show(generator: Generator, headings: list[Heading]) -> Generator:
    """An unknown generator reads attributes if a heading has some."""
    if generator == GITHUB and any(ATTRIBUTES.search(heading.source) for heading in headings):
        return GITHUB._replace(attribute=plain_attribute)
    return generator


def _ids(page: str, headings: list[Heading], generator: Generator, linked: Collection[str]) -> list[str | None]:
    """The id to write on each heading, or None. A link shows which slugs are in use, so it outranks `generator`."""
    rules = (generator, *ALL_SLUG_RULES) if linked else (generator,)
    slugs_by_rule = [_slugs(headings, rule) for rule in rules]
    taken = {found["id"] for found in _HTML_ID.finditer(page)} | {heading.explicit_id for heading in headings}
    own_slugs = set(slugs_by_rule[0])
    own_spellings = {_letters(slug): slug for slug in sorted(linked) if slug not in own_slugs}
    ids: list[str | None] = []
    for heading, (own, *others) in zip(headings, zip(*slugs_by_rule, strict=True), strict=True):
        candidates = [own, *(slug for slug in others if slug not in own_slugs)]
        if generator.has_own_slugs and _letters(own) in own_spellings:
            candidates.insert(0, own_spellings.pop(_letters(own)))
        id = next((slug for slug in candidates if slug in linked), None if generator == GITHUB else own)
        has_html_id = not generator.attribute and _HTML_ID.match(heading.source) and id not in linked
        is_title = heading.level < generator.first_level
        needs_html_id = not generator.attribute and id in linked
        if heading.explicit_id or has_html_id or (is_title and not needs_html_id) or id in taken:
            id = None
        taken.add(id)
        ids.append(id)
    return ids


def _letters(slug: str) -> str:
    return "".join(filter(str.isalnum, slug.lower()))


def _slugs(headings: list[Heading], generator: Generator) -> list[str]:
    """The ids that a generator gives the headings: usage, usage-1, usage-2."""
    explicit_ids = [heading.explicit_id for heading in headings]
    used = {"", *explicit_ids}
    repeats = Counter[str]()
    slugs = []
    for heading, explicit_id in zip(interruptible(headings), explicit_ids, strict=True):
        slug = stem = generator.slug(heading.text)
        while not explicit_id and slug in used:
            repeats[stem] += 1
            slug = f"{stem}{generator.separator}{repeats[stem]}"
        slugs.append(explicit_id or slug)
        used.add(slugs[-1])
    return slugs


def _with_ids(page: str, ids: list[tuple[Heading, str | None]], generator: Generator) -> str:
    named = [(heading, id) for heading, id in ids if id and heading.text.strip()]
    return splice(page, [_edit(heading, id, generator) for heading, id in named])


def _edit(heading: Heading, id: str, generator: Generator) -> Edit:
    if not generator.attribute:
        return Edit(heading.start, heading.start, f'<a id="{id}"></a>')
    attributes = ATTRIBUTES.search(heading.source)
    if attributes:
        position = heading.start + attributes.end("opening")
        return Edit(position, position, f"#{id} ")
    # Closing marks go, since generators disagree on which side of them an attribute belongs.
    return Edit(heading.start + len(heading.source), heading.line_end, " " + generator.attribute(id))
