"""Gives the headings of a folder's Markdown pages their ids before they are translated.

The format sees one page. Only the folder shows which generator builds it, and what the other pages link to.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Protocol

from tonle.documents.formats import MARKDOWN
from tonle.documents.markdown import anchors, slugs
from tonle.documents.markdown.slugs import Generator
from tonle.errors import TonleError

_BYTE_ORDER_MARK = "\ufeff"
_DOCS_DIR = re.compile(r"""(?m)^docs_dir: *["']?([^\s"']+)""")
_CONTENT_DIR = re.compile(r"""(?i)\bcontentDir"? *[:=] *["']?([^\s"']+)""")
_INHERIT = re.compile(r"""(?m)^INHERIT: *["']?([^\s"']+)""")
_HUGO_CONFIGURATION = re.compile(r"(?:hugo|config)\.(?:toml|ya?ml|json)")
_HUGO_SETTING = re.compile(r"baseURL|baseurl")
_DOCUSAURUS_FOLDERS = ("docs", "blog", "src", "versioned_docs")
_INCLUDED = re.compile(r"(?:--8<--|@include:|\{[%!] *include|^import )[^\n]{0,200}?([\w.-]+\.mdx?)\b", re.MULTILINE)
_OWN_SLUGS = re.compile(r"slugify|anchorsMaintainCase|auto(?:Heading)?IDType")
_INDEX_NAMES = ("index", "_index", "readme")


class Files(Protocol):
    def text_of(self, file: Path) -> str:
        """A file's text, or "" unless it is in UTF-8 as generators expect. A job then reads or refuses it as it is."""

    def names_in(self, folder: Path) -> list[str]:
        """What a folder holds, in order. Nothing, if there is no such folder."""


def with_anchors(files: Files, translated: list[Path], copied: list[Path]) -> Iterator[tuple[Path, str]]:
    """Each of the `translated` pages that needs ids, and its text with them."""
    pages = [*translated, *copied]
    fragments: dict[str, set[str]] = defaultdict(set)  # by the name of the page that they are on
    included = set()
    for page in pages:
        text = files.text_of(page)
        included.update(_INCLUDED.findall(text))
        for address, fragment in anchors.links_to_headings(text):
            fragments[_name(PurePosixPath(address or page.name))].add(fragment)
    all_fragments = set().union(*fragments.values())

    sites_in = cache(lambda folder: dict(_sites_in(files, folder)))
    for page in translated:
        text = files.text_of(page)
        if not text:
            continue
        folders = page.parents
        sites = {content: generator for folder in folders for content, generator in sites_in(folder).items()}
        generator = next((sites[folder] for folder in folders if folder in sites), None)
        linked = fragments[_name(page)]
        if page.name in included:  # it shows under another page's name
            linked = all_fragments
        elif _name(page) == "index":
            linked = linked | fragments[_name(folders[0])]
        if not generator and len(pages) == 1:
            continue  # the job knows as much
        body = text.removeprefix(_BYTE_ORDER_MARK)
        pinned = body
        with suppress(TonleError):  # its job refuses it too, and by name
            pinned = anchors.pin_anchors(body, generator, linked, is_mdx=page.suffix.lower() == ".mdx")
        if pinned != body:
            yield page, text.removesuffix(body) + pinned


def _name(page: PurePosixPath | Path) -> str:
    """What is alike in all addresses of a page: guide.md, ../guide/ and /docs/guide.html."""
    name = (page.stem if page.suffix.lower() in (*MARKDOWN, ".html") else page.name).lower()
    return "index" if name in (*_INDEX_NAMES, "", "..") else name


def _sites_in(files: Files, folder: Path) -> Iterator[tuple[Path, Generator]]:
    """The folders of pages that are named by a generator's configuration in `folder`."""
    names = files.names_in(folder)
    beside_docs = [*files.names_in(folder / "website"), *files.names_in(folder / "site")]
    if any(name.startswith("docusaurus.config.") for name in beside_docs):
        yield folder / "docs", slugs.DOCUSAURUS
    for name in names:
        if name == ".vitepress":
            own = folder / name
            settings = [own / each for each in files.names_in(own) if each.startswith("config.")]
            settings += [own / "config" / each for each in files.names_in(own / "config")]
            yield folder, _as_set_up(slugs.VITEPRESS, "".join(map(files.text_of, settings)))
        elif name.startswith("docusaurus.config."):
            docusaurus = _as_set_up(slugs.DOCUSAURUS, files.text_of(folder / name))
            yield from ((folder / content, docusaurus) for content in _DOCUSAURUS_FOLDERS)
        elif name in ("mkdocs.yml", "mkdocs.yaml"):
            configuration = files.text_of(folder / name)
            configuration += "".join("\n" + files.text_of(folder / base) for base in _INHERIT.findall(configuration))
            content, *_ = _DOCS_DIR.findall(configuration) or ["docs"]
            yield folder / content, _as_set_up(slugs.mkdocs_with(configuration), configuration)
        elif _HUGO_CONFIGURATION.fullmatch(name):
            configuration = files.text_of(folder / name)
            if name.startswith("hugo") or _HUGO_SETTING.search(configuration):
                contents = ("content", *_CONTENT_DIR.findall(configuration))
                yield from ((folder / content, _as_set_up(slugs.HUGO, configuration)) for content in contents)
        elif name == "archetypes" or (name == "config" and "_default" in files.names_in(folder / name)):
            yield folder / "content", slugs.HUGO


def _as_set_up(generator: Generator, configuration: str) -> Generator:
    return generator._replace(has_own_slugs=bool(_OWN_SLUGS.search(configuration)))
