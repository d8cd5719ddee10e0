"""The Markdown of MkDocs, Docusaurus, VitePress, Hugo, Jekyll and Pandoc."""

import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tonle.documents.rewriting import rewritten, shout
from tonle.documents.markdown.markdown import rewrite_markdown
from tonle.documents.markdown.page import Page
from tonle.text.units.unit import Tag

# In each page, what stands «so» is prose, and all else must stay.
PAGES = [
    '!!! note "«Read» `this` «first»"\n\n    «The body.»\n\n        the code\n\n    ??? tip\n        «More.»\n',
    '- «Item»\n\n    === "«One tab»"\n\n        ```\n        !!! note "the code"\n        ```\n\n        «Text.»\n',
    '«Text.»\n\n    !!! note "the code"\n\n        more code\n\n    import a from "b"\n',
    "::::tip[«The» *«title»*]{#id}\n«Text.»\n::: details «Open me» {open}\n«More.»\n:::\n::::\n",
    '::: {.callout title="«Mind this»"}\n«Text.»\n:::\n\n/// note | «The title»\n«Text.»\n///\n',
    "> [!TIP] «The title»\n> «Text.»\n\n«Term»\n:   «Meaning.»\n\n    «More.»\n",
    '::: some.module\n  options:\n    show_source: false\n\n--8<-- "the file.md"\n\n[TOC]\n*[WHO]: «Health body»\n',
    "«Press» ++ctrl+c++ :material-check:{ .big } «or» ==«this»==, ^^«that»^^ «and» [[Some page]] [[Page|«here»]].",
    "[«Go»](a.md){ .md-button } ![«Cat»](a.png){ width=3 } «and» [«words»]{.smallcaps}\n{: .wide }\n",
    '<div class="grid" markdown>\n*«Text»* `code`\n</div>\n\n```py title="«The first try»"\nx\n```\n',
    '{{< figure src="a b.png" caption="«The house»" >}}\n«See» [«this»]({{< ref "a_b_ c" >}}).\n',
    '{{% tab "«First one»" %}}\n«Text.»\n{{% /tab %}}\n{{< highlight go >}}\nthe code\n\nmore\n{{< /highlight >}}\n',
    '{{< cards >}}\n    {{< card title="«The card»" link="the page" >}}\n{{< /cards >}}\n',
    '{% if a > b %}\n«Hello» {{ user | default: "dear reader" }}.\n{% endif %}\n{% comment %}a\nb{% endcomment %}\n',
    "| «One» | «Two» |\n|--|--|\n{% for a in b %}\n| «Row» | {{ a }} |\n{% endfor %}\n",
    "<div>\n{% if a %}\n«Some text» {{ the_name }}\n{% endif %}\n</div>\n",
    "import {a} from 'b'\nexport const c = () => {\n  one\n\n  two\n}\n\n«Sum» {a + b} {/* a remark */}\n",
    '<Tabs\n  values={[{a: 1 > 0}]}>\n    <Tab value="one two" label="«The tab»">\n        «Text» `code`.\n\n'
    "        ```\n        the code\n        ```\n    </Tab>\n</Tabs>\n",
    '<script setup>\nconst a = "code"\n</script>\n\n«Sum» {{ a*b*c }} <Badge :n="a" text="«new»" />\n<<< @/a.js\n',
    "% «The title»\n% «One»; «Two»\n\n«As» [@doe, p. 3] «and» [«see» @roe] «say».^[«A note.»]\n\na. «Six»\nb. «Ten»\n",
    "<div markdown>\n«See» :material-a: [«this»]\n[the label]\n</div>\n[the label]: /some/page\n",
    "| «A line»\n| «Of verse»\n",
    "«So» \\(a_b * c_d\\) «and» \\emph{«this»} \\cite{doe}.\n\n$$\nx\n- the\n$$\n\n\\begin{a}\nthe\n\nend\n\\end{a}\n",
    "«An» \\(«optional»\\) «step, in» ~5 «minutes for» {«name»}.",
    "[![«Badge»][image]][page]\n\n[image]:https://a.b/c.svg\n[page]:mailto:a@b.c\n",
    "> #### ::: some.module\n\n## ::: other.name\n  options:\n    show_source: false\n\n«Text.»\n",
    "| «One» | «Two» |\n|--|--|\n| «Use» `a|b` «here» | «The last» |\n",
    "<!-- new --> «See» [«this»](a.html) «and» [«that»][elsewhere].",
    "«!!! do not open the door»\n\n«??? what is this»\n\n«/// a few words»\n\n«export class A drugs»\n",
    """<Tabs values={[{label: '«The first»', value: 'one two'}]} title={"«The tabs»"} />""",
]
GRID = "+------+-------+\n| One  | Two   |\n+=====:+=======+\n| Cat  | - Dog |\n|      | - Pig |\n+------+-------+\n"
SIMPLE = "  One Two    Six\n----- ------ ---\n  Cat Dog    Pig\n"
MULTILINE = "-----------\nOne    Two\n----- -----\nCat   Dog\nHen\n\nPig   Cow\n-----------\n"
SIGNS = [
    *"{}<>=\"'\\%:!?+^@|/`$[]\n ",
    "{{",
    "}}",
    "{%",
    "%}",
    "==",
    ":a:",
    "!!! a",
    ":::",
    "import a from 'b'",
    "word",
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generators")
    return lambda source, change=shout, name="a.md", warnings=None: rewritten(folder, name, source, change, warnings)[0]


def saying(words):
    return lambda unit: [words if isinstance(part, str) and part.strip() else part for part in unit]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("page", PAGES)
def test_prose_is_translated_and_syntax_stays(run, page, line_end):
    page = page.replace("\n", line_end)
    source = re.sub("[«»]", "", page)
    expected = re.sub("«(.*?)»", lambda prose: prose[1].upper(), page)
    assert run(source) == expected
    assert rewrite_markdown(source, lambda unit, where: shout(unit)) == expected


def test_a_reference_to_a_heading_by_its_words_stays_a_link(run):
    source = "% Title\n\n# The end\n\nSee [the end].\n"
    text = run(source)
    assert "# THE END {#the-end}" in text
    assert "[THE END][the end]" in text
    assert text.endswith("\n[The end]: #the-end\n")
    assert run(source, lambda unit: unit) == source


@pytest.mark.parametrize(("label", "is_link"), [("The end", True), ("Options", False)])
def test_a_plain_page_refers_to_a_heading_by_several_words(run, label, is_link):
    assert (f"[{label}]: #" in run(f"See [{label}].\n\n# {label}\n")) == is_link


def test_colons_that_nothing_closes_start_prose(run):
    assert run("::: Hello there\n\n=== One ===\n") == "::: HELLO THERE\n\n=== ONE ===\n"
    assert run("::: mine Hello\n:::\n") == "::: mine HELLO\n:::\n"


def test_a_model_cannot_take_a_citation_apart(run):
    citation = "[see @doe, p. 3; also -@roe, @poe and others]"
    assert citation in run(f"As {citation} says.", lambda unit: unit[::-1])


@pytest.mark.parametrize(
    ("rest", "is_named"),
    [
        ("export const a = {b: 'Read the guide'}", True),
        ("<A b={1} />\n\n{a ? 'Read the guide' : b}", True),
        ("<A b={<p>Read the guide</p>} />", True),
        ('{{< card blurb="Read the guide" >}}', True),
        ("\\begin{quote}\nRead the guide\n\\end{quote}", True),
        ("-    Item\n\n    Read the guide", True),
        ('<A class="very wide" b={{font: "Times New Roman"}} title="Read the guide" />', False),
        ("\\begin{align}\na \\text{ if and only if } b\n\\end{align}", False),
        ("- Item\n\n```\nRead the guide\n```\n\nText\n\n    the code", False),
    ],
)
def test_prose_that_stays_is_named_with_its_line(run, rest, is_named):
    page = f"Text.\n\n{rest}\n"
    warnings = []
    run(page, warnings=warnings)
    line = page[: page.find("Read")].count("\n") + 1 - rest.startswith("\\begin")
    assert [f"(line {line})" in warning for warning in rewrite_markdown.warnings_about(page)] == [True] * is_named
    assert len(warnings) == is_named


def test_many_places_share_one_warning():
    (warning,) = rewrite_markdown.warnings_about("export const a = 'Read the guide'\n\n" * 25)
    assert "(lines 1, 3, " in warning
    assert " 39 and 5 more)" in warning


def test_the_suffix_is_enough_to_show_mdx(run):
    source = "<div>\n\n    Some text {name}\n\n</div>\n"
    assert run(source, name="a.mdx") == "<div>\n\n    SOME TEXT {name}\n\n</div>\n"
    assert run(source) == source


@given(
    st.sampled_from(
        [
            "{/* a */}\n\nSome text: it is\non two lines",
            '<Tab a={1} label="Some text">\n  More text\n</Tab>',
            '{{< figure caption="Some text" >}}',
            '{% include a.html title="Some text" %}',
            '!!! note "Some text"\n    More text',
            ":::tip[Some text]\nMore text\n:::",
        ]
    ),
    st.lists(st.sampled_from(SIGNS), min_size=1, max_size=8).map("".join).filter(str.strip),
)
def test_a_translation_never_becomes_syntax(run, source, words):
    def syntax(text):
        return [event.detail.role for event in Page(text).events() if event.name == "Syntax"]

    text = run(source, saying(words))
    assert syntax(text) == syntax(source)
    assert text.count("{") == source.count("{")


def test_mdx_gets_no_sign_that_it_would_take_for_a_tag(run):
    assert run("One &lt;= two", saying("a <= b"), "a.mdx") == "a &lt;= b"


def test_a_tag_is_not_wrapped_onto_a_line_of_its_own(run):
    translation = ["Ein sehr langer Satz ", Tag("object", 0)]
    assert run("Some <A/> words here\nok", lambda unit: translation, "a.mdx").split("\n")[-1] != "<A/>"


def test_a_mark_stays_apart_from_khmer_words(run):
    assert run("One ==two== six", lambda unit: ["ក", Tag("open", 0), "ខ ", Tag("close", 0), "គ"]) == "ក ==ខ== គ"


@pytest.mark.skipif(not shutil.which("pandoc"), reason="needs pandoc")
@pytest.mark.parametrize("table", [GRID, GRID.replace("- ", "  "), SIMPLE, MULTILINE])
@pytest.mark.parametrize("ending", ["ខ្មែរ", "ungen"])
def test_pandoc_reads_a_table_whose_cells_have_grown(run, table, ending):
    def html(markdown):
        result = subprocess.run(["pandoc", "--wrap=none"], input=markdown, capture_output=True, text=True, check=True)
        return re.sub(r'(?s)<colgroup>.*</colgroup>| style="width[^"]*"|\n', "", result.stdout)

    def grow(text):
        return re.sub("[A-Z][a-z]{2}", rf"\g<0>{ending}", text)

    original = html(table)
    translation = run(table, lambda unit: [grow(part) for part in unit])
    assert "<table" in original
    assert html(translation) == grow(original)
    assert "&#" not in translation or "- Dog" in table  # only a grid can hold a list


def test_a_table_with_spanning_cells_is_kept_and_named(run):
    table = "+-----+-----+\n| One | Two |\n+-----+-----+\n| Wide cell |\n+-----------+\n"
    warnings = []
    assert run(table, warnings=warnings) == table
    assert len(warnings) == len(rewrite_markdown.warnings_about(table)) == 1
