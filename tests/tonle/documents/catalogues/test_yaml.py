import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tonle.documents.catalogues.rewriting import translated
from tonle.documents.io.yaml_scalars import write_block, write_scalar
from tonle.errors import Unreadable

NAME = "en.yml"
RAILS = """\
# en: the file
en: # a file
  base: &base
    plain: &text OPEN é😀 # a file
    quoted: 'It''s a FILE'
    literal: | # a file
      OPEN

        the FILE
    folded: >-
      A FILE

      OPEN it
  more:
    <<: *base
    list: [OPEN, "A FILE" , 3, yes,]
    again: *text
    symbol: :open
    tagged: !ruby/symbol open
    items:
    - OPEN
    -
  date:
    formats: {long: "%B file"}
  number:
    currency: {format: {unit: file}}
    human: {units: {byte: FILE}}"""


def in_english(text):
    return text.replace("OPEN", "Open").replace("FILE", "file")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_only_messages_and_the_root_key_change(tmp_path, line_end):
    result = RAILS.replace("\nen:", "\nde:").replace("\n", line_end)
    assert translated(tmp_path, NAME, in_english(RAILS).replace("\n", line_end)) == result


def test_norwegian_and_no_stay_strings(tmp_path):
    result = translated(tmp_path, NAME, "en:\n  a: Open", "no", change=lambda unit: ["No"])
    assert yaml.safe_load(result) == {"no": {"a": "No"}}


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text(" \n\t:#,[]{}'\"\\-&*!|>%@?aNo1é\x85\x1b", min_size=1, max_size=6))
def test_any_text_is_read_back(text):
    for like in ("a", "'a'", '"a"'):
        source = f"a: {write_scalar(text, like)}\nb: [{write_scalar(text, like, in_flow=True)}]"
        assert yaml.load(source, yaml.CSafeLoader) == {"a": text, "b": [text]}
    for like in ("|-\n  a", ">-\n  a", ">2-\n   a"):
        written = write_block(text, like, yaml.load(f"a: {like}", yaml.CSafeLoader)["a"])
        assert yaml.load(f"a: {written}\n", yaml.CSafeLoader) == {"a": text}


def test_the_targets_plural_forms_are_added(tmp_path):
    source = "en:\n  a:\n    one: A file\n    other: '%{count} files'\n  b: {male: Open, other: Open}\n"
    forms = "".join(f"    {category}: '%{{count}} FILES'\n" for category in ("one", "few", "many", "other"))
    assert translated(tmp_path, NAME, source, "ru") == f"ru:\n  a:\n{forms}  b: {{male: OPEN, other: OPEN}}\n"


def test_one_stays_for_plain_rails(tmp_path):
    result = translated(tmp_path, NAME, "en:\n  a: {one: A file, other: Some files}", "km")
    assert result == "km:\n  a: {one: A FILE, other: Some FILES}"


def test_the_model_adds_no_tag_to_html(tmp_path):
    result = translated(tmp_path, NAME, "en:\n  a_html: Open\n  b: Open", change=lambda unit: ["a <script"])
    assert result == "de:\n  a_html: a &lt;script\n  b: a <script"


def test_symfonys_arguments_and_forms_are_not_sent(tmp_path):
    source = "a: Open %file%\nb: '{0} No file|]0,Inf[ %count% files'\nc: No"
    units = []
    assert translated(tmp_path, NAME, source, change=lambda unit: units.append(unit) or unit) == source
    assert units == [["Open {0}"], ["No file"], ["{0} files"], ["No"]]
    assert translated(tmp_path, NAME, "a: <p>Open %file%</p>") == 'a: "<p>OPEN %file%</p>"'


def test_go_lists_are_matched_by_id(tmp_path):
    source = "- id: open\n  translation: Open\n- id: file\n  description: A file\n  other: A file\n"
    result = translated(tmp_path, NAME, source, previous="- {id: gone, other: Weg}\n- {id: open, translation: Auf}")
    assert yaml.safe_load(result) == [
        {"id": "open", "translation": "Auf"},
        {"id": "file", "description": "A file", "other": "A FILE"},
        {"id": "gone", "other": "Weg"},
    ]


@pytest.mark.parametrize("layout", [{"indent": 6, "width": 10}, {"default_flow_style": True}, {"default_style": "|"}])
def test_a_previous_file_may_have_any_layout(tmp_path, layout):
    source = "en:\n  a: Open # note\n  b: [Open, Go]\n  c:\n    d: |-\n      Open\n"
    source += "  e:\n  f: {g: Open}\n  new: A file\n  n: 2"
    shared = {"k": ["eins", {"l": "zwei"}]}
    old = {"a": "Auf\nund zu", "b": ["x, y", "z"], "c": {"d": "Eine lange\nZeile", "more": shared}, "e": "E", "f": "F"}
    old |= {"n": 0, "zz": shared}
    result = translated(tmp_path, NAME, source, previous=yaml.dump({"de": old}, **layout).rstrip())
    assert yaml.safe_load(result) == {"de": old | {"new": "A FILE"}}


def test_a_result_is_its_own_previous_file(tmp_path):
    result = translated(tmp_path, NAME, in_english(RAILS))
    assert translated(tmp_path, NAME, in_english(RAILS), previous=result, change=pytest.fail) == result


@pytest.mark.parametrize(
    "source, previous, cause",
    [
        ("en:\n  a: b: c", None, "line 2, is not YAML"),
        ("en:\n  a: *b", None, "line 2, has the alias"),
        ("en:\n  a: {{b}}", None, "line 2, has a list or a mapping as a key"),
        ("a: b\n---\nc: d", None, "line 3, is in a second"),
        ("[" * 1000, None, "nested more than"),
        ("en: {a: b}\nfr: {a: b}", None, "several languages"),
        ("en: {a: b}", "fr: {a: b}", "is in fr"),
        ("en: {a: b}", "a: b", "another kind"),
        ("en: {a: b, c: d}", "de: {c: &x d, a: *x}", "Write out its aliases"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_refused(tmp_path, source, previous, cause):
    with pytest.raises(Unreadable, match=cause):
        translated(tmp_path, NAME, source, previous=previous)
