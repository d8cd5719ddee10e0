"""Keeping links to headings alive, by writing down the id that each heading had before it was translated.

A generator makes a heading's id, or *slug*, from its words, each by rules of its own. No way to state an id suits them
all: `{#id}` shows as text on GitHub and in plain MkDocs, Hugo drops `<a id="id">`, and Docusaurus does not count it.
"""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple
from urllib.parse import unquote

import regex

from tonle.documents.markdown.front_matter import find_front_matter
from tonle.documents.markdown.page import Page
from tonle.documents.markdown.parser import events
from tonle.tasks import interruptible
from tonle.text.edits import Edit, splice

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


def _attribute(slug: str) -> str:
    return f"{{#{slug}}}"


def _escaped(slug: str) -> str:
    """For a generator that reads emphasis first, to which __init__ would be bold."""
    return regex.sub(r"(?<![^\W_])_|_(?![^\W_])", r"\\_", slug)


def _mkdocs_attribute(slug: str) -> str:
    """Common plugins read {# as the start of a Jinja comment, and #404 as a link to an issue."""
    return f'{{ id="{_escaped(slug)}" }}' if slug[0].isdigit() else f"{{ #{_escaped(slug)} }}"


def _mdx_attribute(slug: str) -> str:
    """MDX reads a bare brace as JavaScript. Docusaurus escapes it too, but only with its `mdx1Compat` option."""
    return "\\" + _attribute(_escaped(slug))


class Generator(NamedTuple):
    """How a program that shows Markdown names headings."""

    slug: Callable[[str], str]
    attribute: Callable[[str], str] | None = None  # writes an id to end a heading. Without it, HTML is used
    separator: str = "-"  # before the number of a repeated heading
    first_level: int = 1  # the highest level of heading that has an id
    has_own_slugs: bool = False  # the site has replaced `slug` with code of its own, so only links can show them


GITHUB = Generator(_github_slug)
HUGO = Generator(_hugo_slug, _attribute)
MKDOCS = Generator(_mkdocs_slug, separator="_")
DOCUSAURUS = Generator(_github_slug, _mdx_attribute, first_level=2)
VITEPRESS = Generator(_vitepress_slug, _attribute)
PANDOC = Generator(_pandoc_slug, _attribute)


def mkdocs_with(configuration: str) -> Generator:
    """MkDocs, as the text of a mkdocs.yml sets it up."""
    has_attributes = regex.search(r"(?m)^[^#\n]*?(?:\battr_list\b|- *(?:\w+\.)*extra\b)", configuration)
    keeps_all_letters = regex.search(r"(?m)^[^#\n]*?pymdownx\.slugs", configuration)
    slug = _pymdownx_slug if keeps_all_letters else _mkdocs_slug
    return MKDOCS._replace(slug=slug, attribute=_mkdocs_attribute if has_attributes else None)


_ANY_SLUGS = (GITHUB, MKDOCS, VITEPRESS, HUGO, PANDOC, MKDOCS._replace(slug=_pymdownx_slug))
_NO_SIGN = "(?!)"  # which matches nothing
_NOTE = "(?:note|tip|info|warning|danger|caution|details|code-group)"
# What gives a page's generator away: at the start of a line of its front matter, and of its body. The first one counts.
_SIGNS = [
    (GITHUB, r"pubDate:|sidebar:\s+order:", r"import .*(?:@astrojs|nextra)"),  # sites that take only HTML
    (HUGO, r"\+\+\+|\{|(?:weight|link[Tt]itle|lastmod|cascade|book[A-Z]\w+):", r".*?\{\{[<%]"),
    (DOCUSAURUS, r"(?:sidebar_\w+|hide_title|hide_table_of_contents):", r"import .*['\"]@(?:theme|site|docusaurus)/"),
    (MKDOCS, r"hide:", r"(?:!!!|\?\?\?\+?) \w|===\+? \"|--8<--"),
    (VITEPRESS, r"(?:outline|hero|titleTemplate|editLink):", rf":::+ {_NOTE}\b|<script setup|<<< @|\[\[toc\]\]"),
    (DOCUSAURUS, r"id: *[a-z][a-z-]*+\s+title:", rf":::+{_NOTE}\[|#.*?(?:\\\{{#|\{{/\* #)"),
    (DOCUSAURUS._replace(attribute=_attribute), _NO_SIGN, rf":::+{_NOTE}\b"),  # or VitePress. Both read a bare brace
    (PANDOC, r"(?:bibliography|documentclass|header-includes|geometry|output):", r"\A% |:::+ *\{[.#]"),
    (HUGO, r"draft:", _NO_SIGN),
]
_COMPILED_SIGNS = [
    (generator, regex.compile(f"(?m)^(?:{in_front_matter})"), regex.compile(f"(?m)^(?:{in_body})"))
    for generator, in_front_matter, in_body in _SIGNS
]
_FENCE = regex.compile(r"[ \t>]*+(?P<marks>`{3,}+(?!.*`)|~{3,}+)")
_CODE_SPAN = regex.compile(r"`[^`\n]*+`")
_FRAGMENT = regex.compile(
    r"""(?:\]\(|\]:|\bhref=|\bto=|\blink:)[ \t]*+["'<]?"""  # [a](, [a]:, href=" and so on
    r"""(?!\w+://)(?P<page>[^\s#"'<>()]{0,500}+)"""  # the page, if it is another, and not on another site
    r"""\#(?P<fragment>[^\s"'<>()]++)"""
)
_LINE_START = regex.compile(r" {0,3}#{1,6}[ \t]+")
_LINE_END = regex.compile(r"(?r)(?:[ \t]+#+)?\s*\Z")  # ## Closed ##
_UNDERLINE = regex.compile(r"(?r)[ \t]*\r?\n[ \t>]*[=-]+\s*\Z")
_ATTRIBUTES = regex.compile(r"(?<!\{)\{(?P<opening>:? *)(?:[#.][^{}]*+|-|[\w-]++=[^{}]*+)\}\Z")  # {.wide} or {: #id }
_EXPLICIT_ID = regex.compile(
    r"\{(?:[^{}#]*[\s:])?#(?P<id>[^\s{}]++)[^{}]*+\}\Z"  # {#id}, {: .wide #id } or {/* #id */}
    r"""|\{(?=[^{}]*+\}\Z)[^{}]*?\bid=["']?(?P<id>[^\s"'{}]++)"""  # {id="id"}
    r"|<!-- *#(?P<id>\S+) *-->\Z"
)
_MARKUP = regex.compile(r"[\\`*_~\[<&$\n]")
_LINK_LABEL = regex.compile(r"\]\[[^\[\]`]*+\](?=[^`]{0,200}\Z)")  # as in [text][label], unless code may follow
_HTML_ID = regex.compile(r"""<\w[^<>]*?\s(?:id|name)=["']?(?P<id>[^\s"'<>]++)""")


class _Heading(NamedTuple):
    level: int
    text: str  # without markup
    source: str  # without the marks that make it a heading
    start: int  # of `source` in the page
    line_end: int  # after any closing marks

    @property
    def explicit_id(self) -> str | None:
        found = _EXPLICIT_ID.search(self.source)
        return found["id"].replace("\\", "") if found else None


def keep_anchors(source: str, translation: str) -> str:
    """A page's translation, with their old ids on the headings that changed.

    A page that shows its generator is part of a site, where any heading may be linked to. On another page, only the
    headings that it links to itself get an id.
    """
    if translation == source:
        return translation
    generator = _generator_shown_by(source)
    linked = {fragment for _, fragment in links_to_headings(source)}
    if generator == GITHUB and not linked:
        return translation
    before = _headings(source)
    after = _headings(translation)
    if len(before) != len(after):
        return translation
    ids = _ids(source, before, generator, linked)
    changed = [(new, id) for old, new, id in zip(before, after, ids, strict=True) if new.text != old.text]
    return _with_ids(translation, changed, generator)


def pin_anchors(page: str, generator: Generator | None, linked: Collection[str]) -> str:
    """A page that is yet to be translated, with ids on all headings, or if `generator` is None on those `linked`."""
    headings = _headings(page)
    if generator:
        ids = _ids(page, headings, generator, linked if generator.has_own_slugs else ())
    else:
        generator = _generator_shown_by(page)
        ids = _ids(page, headings, generator, linked)
    return _with_ids(page, list(zip(headings, ids, strict=True)), generator)


def links_to_headings(page: str) -> list[tuple[str, str]]:
    """What comes before and after the # in each of a page's links to itself and to its neighbours."""
    return [(unquote(link["page"]), unquote(link["fragment"])) for link in _FRAGMENT.finditer(page)]


def _generator_shown_by(page: str) -> Generator:
    front_matter = find_front_matter(page)
    body = _CODE_SPAN.sub("", "\n".join(_lines_outside_code(page.removeprefix(front_matter))))
    for generator, in_front_matter, in_body in _COMPILED_SIGNS:
        if in_front_matter.search(front_matter) or in_body.search(body):
            return generator
    has_attributes = any(line.startswith("#") and _ATTRIBUTES.search(line.rstrip()) for line in body.split("\n"))
    if not has_attributes:
        return GITHUB
    return GITHUB._replace(attribute=_attribute)


def _lines_outside_code(text: str) -> Iterator[str]:
    opening = ""
    for line in interruptible(text.split("\n")):
        fence = _FENCE.match(line) if "```" in line or "~~~" in line else None
        if fence and not opening:
            opening = fence["marks"]
        elif fence and fence["marks"].startswith(opening):
            opening = ""
        elif not opening:
            yield line


def _ids(page: str, headings: list[_Heading], generator: Generator, linked: Collection[str]) -> list[str | None]:
    """The id to write on each heading, or None. A link shows which slugs are in use, so it outranks `generator`."""
    rules = (generator, *_ANY_SLUGS) if linked else (generator,)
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
        if heading.explicit_id or has_html_id or heading.level < generator.first_level or id in taken:
            id = None
        taken.add(id)
        ids.append(id)
    return ids


def _letters(slug: str) -> str:
    return "".join(filter(str.isalnum, slug.lower()))


def _slugs(headings: list[_Heading], generator: Generator) -> list[str]:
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


def _with_ids(page: str, ids: list[tuple[_Heading, str | None]], generator: Generator) -> str:
    # To mkdocstrings, `## ::: module.name` is a command, which makes an id of its own.
    named = [(heading, id) for heading, id in ids if id and heading.text.strip() and not heading.text.startswith(":::")]
    return splice(page, [_edit(heading, id, generator) for heading, id in named])


def _edit(heading: _Heading, id: str, generator: Generator) -> Edit:
    if not generator.attribute:
        return Edit(heading.start, heading.start, f'<a id="{id}"></a>')
    attributes = _ATTRIBUTES.search(heading.source)
    if attributes:
        position = heading.start + attributes.end("opening")
        return Edit(position, position, f"#{id} ")
    # Closing marks go, since generators disagree on which side of them an attribute belongs.
    return Edit(heading.start + len(heading.source), heading.line_end, " " + generator.attribute(id))


def _headings(page: str) -> list[_Heading]:
    front_matter = find_front_matter(page)
    body = page.removeprefix(front_matter)
    data = body.encode()
    headings = []
    position = len(front_matter)  # in characters, of the same place as `offset` in the body's bytes
    offset = 0
    for event in interruptible(Page(body).events()):
        if event.name == "Heading" and event.phase == "Start":
            position += len(data[offset : event.start].decode())
            offset = event.start
            level = int(event.detail["level"].removeprefix("H"))
            headings.append(_read_heading(data[offset : event.end].decode(), position, level))
    return headings


def _read_heading(lines: str, position: int, level: int) -> _Heading:
    """The heading whose source is `lines`, at `position` in its page."""
    marks = _LINE_START.match(lines)
    ending = (_LINE_END if marks else _UNDERLINE).search(lines)
    start = marks.end() if marks else 0
    end = max(start, ending.start()) if ending else len(lines.rstrip())
    source = lines[start:end]
    line_end = len(lines.rstrip()) if marks else end
    words = _ATTRIBUTES.sub("", source).rstrip()
    text = "".join(_without_markup(words)) if _MARKUP.search(words) else words
    return _Heading(level, text, source, position + start, position + line_end)


def _without_markup(source: str) -> Iterator[str]:
    line = _LINK_LABEL.sub("]", " ".join(source.splitlines()))
    images = 0  # that are open. Their descriptions are no part of a slug
    # The comment keeps the parser from taking the braces of GET /users/{id} for attributes.
    for event in events(f"# {line}<!---->"):
        if event.name == "Image":
            images += 1 if event.phase == "Start" else -1
        elif event.name in ("Text", "Code", "InlineMath") and not images:
            yield event.detail
