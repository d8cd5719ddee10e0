import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.tonle.documents.rewriting import rewritten, shout
from tonle.documents.markdown.parser import events
from tonle.text.units.unit import Tag

SIGNS = [*"*_`[]<>&#|~$!\\-+=:(){} \n", "1.", "---", "<b>", "&amp;", "[foo]", "word", "ភាសា", "```", "  "]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("markdown")
    return lambda source, change=shout, warnings=None: rewritten(folder, "a.md", source, change, warnings)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("# One two {#id}\n\n    code\n\n```sh\nls\n```\n", "# ONE TWO {#id}\n\n    code\n\n```sh\nls\n```\n"),
        ("Use `ls`, $x$ or <http://a.b> and http://a.b/_c_d.", "USE `ls`, $x$ OR <http://a.b> AND http://a.b/_c_d."),
        ("See [the *new* page](a.md) ![a cat](c.png)", "SEE [THE *NEW* PAGE](a.md) ![A CAT](c.png)"),
        ("See [foo] or [foo][].\n\n[foo]: /u", "SEE [FOO][foo] OR [FOO][foo].\n\n[foo]: /u"),
        ("---\rtitle: One two\rdraft: no\r---\r\rText\r", "---\rtitle: ONE TWO\rdraft: no\r---\r\rTEXT\r"),
        ("- [x] done[^n]\n\n[^n]: The note.", "- [x] DONE[^n]\n\n[^n]: THE NOTE."),
        ("| one \\| two |\n|-|\n| `a` too |", "| ONE \\| TWO |\n|-|\n| `a` TOO |"),
        ("> <div>\r\n> <p>Some text</p>\r\n> </div>\r\n", "> <div>\r\n> <p>SOME TEXT</p>\r\n> </div>\r\n"),
        ("Press <kbd>Esc</kbd> <b>now</b>\\\nplease", "PRESS <kbd>Esc</kbd> <b>NOW</b>\\\nPLEASE"),
        (":::tip\nSome {{ page.a_b }} text\n:::\n", ":::tip\nSOME {{ page.a_b }} TEXT\n:::\n"),
        ("> [!NOTE]\n> Some text [see below] here", "> [!NOTE]\n> SOME TEXT [SEE BELOW] HERE"),
        ("---\nSome text\n---\n", "---\nSOME TEXT\n---\n"),
    ],
)
def test_only_prose_changes(run, source, expected):
    assert run(source)[0] == expected


def test_a_wrapped_paragraph_is_one_unit_and_is_wrapped_again(run):
    text, units = run("\n> - The cat sat\r\n>   on the mat.\r\n", lambda unit: ["Die Katze sass - auf der Matte."])
    assert units == [(["The cat sat on the mat."], "line 2")]
    assert text == "\n> - Die Katze sass -\r\n>   auf der Matte.\r\n"


@pytest.mark.parametrize(("inner", "expected"), [("ខ", "ក*ខ*គ"), ("«ខ»", "&#6016;*«ខ»*&#6018;"), (" ខ ", "ក _ខ_ គ")])
def test_emphasis_parses_between_letters(run, inner, expected):
    assert run("one _two_ three", lambda unit: ["ក", Tag("open", 0), inner, Tag("close", 0), "គ"])[0] == expected


def test_a_bare_address_stays_apart_from_khmer_words(run):
    assert run("See http://a.b/c now", lambda unit: ["ក", Tag("object", 0), "គ"])[0] == "ក http://a.b/c គ"


def test_front_matter_keeps_its_keys_and_stays_yaml(run):
    warnings = []
    source = "---\ntitle: The cat # why\nslug: the cat\nsummary: 'It''s here'\ndescription: >\n  Long text\n---\n"
    text, _ = run(source, lambda unit: [f'{unit[0]}: "x"'], warnings)
    values = {"title": 'The cat: "x"', "slug": "the cat", "summary": 'It\'s here: "x"', "description": "Long text\n"}
    assert yaml.safe_load(text.removesuffix("---\n")) == values | {"description": 'Long text: "x"\n'}
    assert not warnings


@given(st.lists(st.sampled_from(SIGNS), max_size=30).map("".join))
def test_nothing_changes_if_nothing_is_translated(run, source):
    source = "Aa\n\n" + source
    assert run(source.encode("utf-8-sig"), lambda unit: unit)[0] == "\ufeff" + source


@given(
    st.sampled_from(["# Some text", "> - Some text\n>   on two\n>   lines", "|Some text|\n|-|", "[Some text](u)"]),
    st.lists(st.sampled_from(SIGNS), min_size=1, max_size=12).map("".join).filter(str.strip),
)
def test_a_translation_never_becomes_markup(run, source, words):
    def structure(text):
        return [event[:2] for event in events(text) if event.name not in ("Text", "SoftBreak")]

    source += "\n\n[foo]: /u\n"
    text, _ = run(source, lambda unit: [words if isinstance(part, str) else part for part in unit])
    assert structure(text) == structure(source)
    said = "".join(event.detail for event in events(text) if event.name == "Text")
    assert "".join(said.split()) == "".join(words.split())
