"""The process that gives the headings of Markdown pages their ids before they are translated.

A job sees one page. Only the command can see which generator builds it, and what the other pages link to.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from tonle.documents.document import Document
from tonle.documents.formats import MARKDOWN
from tonle.documents.markdown import anchors, slugs
from tonle.documents.markdown.slugs import Generator
from tonle.documents.sandbox.capped import Accepted, answer, capped, read_request
from tonle.documents.sandbox.comparison import AnchorRequest
from tonle.errors import TonleError
from tonle.settings import DocumentLimits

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


def write_with_anchors(translated: dict[Path, Path], copied: list[Path]) -> None:
    """Write each of the `translated` pages that needs ids, with them, to the path that it is mapped to."""
    pages = [*translated, *copied]
    fragments: dict[str, set[str]] = defaultdict(set)  # by the name of the page that they are on
    included = set()
    for page in pages:
        text = _read(page)
        included.update(_INCLUDED.findall(text))
        for address, fragment in anchors.links_to_headings(text):
            fragments[_name(PurePosixPath(address or page.name))].add(fragment)
    all_fragments = set().union(*fragments.values())

    sites_in = cache(lambda folder: dict(_sites_in(folder)))
    for page, copy in translated.items():
        text = _read(page)
        if not text:
            continue
        folders = page.absolute().parents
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
            copy.parent.mkdir()
            copy.write_bytes((text.removesuffix(body) + pinned).encode())


def _name(page: PurePosixPath | Path) -> str:
    """What is alike in all addresses of a page: guide.md, ../guide/ and /docs/guide.html."""
    name = (page.stem if page.suffix.lower() in (*MARKDOWN, ".html") else page.name).lower()
    return "index" if name in (*_INDEX_NAMES, "", "..") else name


def _read(file: Path) -> str:
    """A file's text, or "" unless it is in UTF-8 as generators expect. A job then reads or refuses it as it is."""
    try:
        is_readable = file.is_file() and file.stat().st_size <= DocumentLimits().max_loaded_bytes
        return file.read_bytes().decode() if is_readable else ""
    except (OSError, UnicodeDecodeError):
        return ""


def _sites_in(folder: Path) -> Iterator[tuple[Path, Generator]]:
    """The folders of pages that are named by a generator's configuration in `folder`."""
    try:
        names = sorted(path.name for path in folder.iterdir())
    except OSError:
        return
    if any(any((folder / name).glob("docusaurus.config.*")) for name in ("website", "site") if name in names):
        yield folder / "docs", slugs.DOCUSAURUS
    for name in names:
        if name == ".vitepress":
            settings = [*folder.glob(".vitepress/config.*"), *folder.glob(".vitepress/config/*")]
            yield folder, _as_set_up(slugs.VITEPRESS, "".join(map(_read, settings)))
        elif name.startswith("docusaurus.config."):
            docusaurus = _as_set_up(slugs.DOCUSAURUS, _read(folder / name))
            yield from ((folder / content, docusaurus) for content in _DOCUSAURUS_FOLDERS)
        elif name in ("mkdocs.yml", "mkdocs.yaml"):
            configuration = _read(folder / name)
            configuration += "".join("\n" + _read(folder / base) for base in _INHERIT.findall(configuration))
            content, *_ = _DOCS_DIR.findall(configuration) or ["docs"]
            yield folder / content, _as_set_up(slugs.mkdocs_with(configuration), configuration)
        elif _HUGO_CONFIGURATION.fullmatch(name):
            configuration = _read(folder / name)
            if name.startswith("hugo") or _HUGO_SETTING.search(configuration):
                contents = ("content", *_CONTENT_DIR.findall(configuration))
                yield from ((folder / content, _as_set_up(slugs.HUGO, configuration)) for content in contents)
        elif name == "archetypes" or (name == "config" and (folder / "config/_default").is_dir()):
            yield folder / "content", slugs.HUGO


def _as_set_up(generator: Generator, configuration: str) -> Generator:
    return generator._replace(has_own_slugs=bool(_OWN_SLUGS.search(configuration)))


def main() -> None:
    request = read_request(AnchorRequest)
    translated = dict(request.translated)
    with capped(Document(next(iter(translated)), "A page", "")):
        write_with_anchors(translated, request.copied)
        answer(Accepted())


if __name__ == "__main__":
    main()
