import re
import shutil
import subprocess

import pytest

from tests.tonle.documents.rewriting import rewritten
from tonle.documents.markdown.anchors import pin_anchors
from tonle.documents.markdown.slugs import DOCUSAURUS, HUGO, VITEPRESS, mkdocs_with


def into_khmer(unit):
    return [re.sub("[A-Za-z]+", "ក", part) if isinstance(part, str) else part for part in unit]


@pytest.fixture
def headings(tmp_path):
    def translate(page, change=into_khmer):
        result, _ = rewritten(tmp_path, "a.md", page, change)
        return re.findall(r"(?m)^#[^\r\n]*", result)

    return translate


def test_a_plain_page_gets_anchors_only_where_it_links(headings):
    page = "# Top\n\n[a](#use-1), [b][c], [d](https://a.b/#top)\n\n## Use\n\n## Use\n\n## Café\n\n[c]: #caf%C3%A9\n"
    assert headings(page) == ["# ក", "## ក", '## <a id="use-1"></a>ក', '## <a id="café"></a>កé']


@pytest.mark.parametrize("slug", ["1-whats-new_now", "_1-what-s-new-now", "whats-new_now"])
def test_a_link_shows_whose_slugs_are_in_use(headings, slug):
    assert headings(f"## 1. What's new_now\n\n[a](#{slug})\n")[0].startswith(f'## <a id="{slug}"></a>')


@pytest.mark.parametrize(
    ("sign", "expected"),
    [
        ("+++\nweight = 1\n+++", "## ក {#use-1}"),
        ("---\nsidebar_position: 1\n---", r"## ក \{#use-1}"),
        ("::: tip\nA\n:::", "## ក {#use-1}"),
        (":::tip\nA\n:::", "## ក {#use-1}"),
        ("!!! note", '## <a id="use_1"></a>ក'),
        ("% Title", "## ក {#use-1}"),
        ("```\n::: tip\n```\n\n`{{< figure >}}`", "## ក"),
    ],
)
def test_a_page_of_a_site_keeps_every_id_in_its_generators_way(headings, sign, expected):
    assert (
        headings(f"{sign}\n\n## Use\n\n## Use ##\n".replace(" ##", "" if expected[-1] != "}" else " ##"))[1] == expected
    )


@pytest.mark.parametrize(
    ("sign", "expected"), [("---\ndraft: true\n---", "## ក\n"), (":::tip\nA\n:::", "## ក \\{#use}\n")]
)
def test_an_mdx_file_never_gets_a_bare_brace(tmp_path, sign, expected):
    assert rewritten(tmp_path, "a.mdx", f"{sign}\n\n## Use\n", into_khmer)[0].endswith(expected)


@pytest.mark.parametrize(
    ("address", "expected"), [("../setup.md", '## <a id="use"></a>ក'), ("CONTRIBUTING.md", "## ក")]
)
def test_a_page_that_links_to_its_neighbours_may_be_linked_to(headings, address, expected):
    assert headings(f"# Top\n\n## Use\n\n[a]({address})\n") == ["# ក", expected]


def test_explicit_ids_and_unchanged_headings_stay(headings):
    page = '## Use {#mine}\r\n\r\n## `code`\r\n\r\n## Wide {.wide}\r\n\r\n## Old\r\n\r\n<a id="old"></a>\r\n'
    assert headings(page) == ["## ក {#mine}", "## `code`", "## ក {#wide .wide}", "## ក"]


@pytest.mark.parametrize(
    ("generator", "page", "expected"),
    [
        (HUGO, "## ::: a.b\n## A", "## ::: a.b\n## A {#a}"),
        (HUGO, "## GET /users/{id}\n", "## GET /users/{id} {#get-usersid}\n"),
        (HUGO, "ខ្មែរ *a*\r\n---\r\n", "ខ្មែរ *a* {#ខមរ-a}\r\n---\r\n"),
        (DOCUSAURUS, "# Top\n> ## `__init__`", "# Top\n> ## `__init__` \\{#\\_\\_init\\_\\_}"),
        (DOCUSAURUS, "## Top {/* #mine */}", "## Top {/* #mine */}"),
        (VITEPRESS, '## Go :tada: <Badge text="new" />', '## Go :tada: <Badge text="new" /> {#go}'),
        (mkdocs_with("markdown_extensions:\n  - attr_list"), "## A & b", "## A & b { #a-b }"),
        (mkdocs_with("markdown_extensions: [attr_list]"), "## 404", '## 404 { id="404" }'),
        (mkdocs_with("markdown_extensions:\n  # - attr_list"), "## A & b", '## <a id="a-b"></a>A & b'),
        (mkdocs_with("slugify: !!python/name:pymdownx.slugs.uslugify"), "## é & b", '## <a id="é--b"></a>é & b'),
    ],
)
def test_pinning_is_done_once(generator, page, expected):
    assert pin_anchors(page, generator, ()) == expected
    assert pin_anchors(expected, generator, ()) == expected


@pytest.mark.skipif(not shutil.which("pandoc"), reason="needs pandoc")
def test_pandoc_gives_the_translation_the_ids_of_the_source(tmp_path):
    def ids(page):
        html = subprocess.run(["pandoc", "--wrap=none"], input=page, capture_output=True, text=True, check=True).stdout
        return re.findall(r'<h\d id="([^"]*)"', html)

    page = "% Title\n\n# 1. Wait... it's -- *so*\n\n# Use v1.2\n\n# Use v1.2\n\nA & b\n---\n"
    assert ids(rewritten(tmp_path, "a.md", page, into_khmer)[0]) == ids(page)


def test_links_show_the_slugs_of_a_site_that_makes_its_own():
    generator = VITEPRESS._replace(has_own_slugs=True)
    assert pin_anchors("## findAll\n## Use\n", generator, {"findAll"}) == "## findAll {#findAll}\n## Use {#use}\n"
