import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tonle.documents.catalogues.rewriting import backwards, mark, translated
from tonle.errors import Unreadable
from tonle.text.units.unit import Tag

TEXTS = st.lists(st.sampled_from([*"a \n&<>%{}é", "<0>", "</0>", "<b>", "</b>", "%s", "&amp;", "<br>", "<x/>"]))
VALUES = st.recursive(
    st.none() | st.integers() | TEXTS.map("".join),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=8,
)


def run(folder, source, target="de", previous=None, **options):
    return json.loads(
        translated(folder, "a.json", json.dumps(source), target, previous and json.dumps(previous), **options)
    )


@settings(deadline=None)
@given(VALUES, st.sampled_from([None, 2]))
def test_a_file_is_the_same_if_nothing_is_translated(tmp_path_factory, value, indent):
    text = json.dumps(value, indent=indent)
    assert translated(tmp_path_factory.getbasetemp(), "a.json", text, change=list) == text


def test_only_the_strings_change(tmp_path):
    text = '{ "file" : ["a file" , 1.50, {}],\r\n\t"b": {"c": "Open"} }\n'
    assert translated(tmp_path, "a.json", text) == text.replace("a file", "a FILE").replace("Open", "OPEN")


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("km", {"n_other": "{{count}} FILES"}),
        ("ro", {"n_one": "A FILE", "n_few": "{{count}} FILES", "n_other": "{{count}} FILES"}),
    ],
)
def test_plural_suffixes_are_the_targets(tmp_path, target, expected):
    plain = {"step_one": "a", "gender_other": "b"}
    assert run(tmp_path, {"n_one": "A file", "n_other": "{{count}} files"} | plain, target) == expected | plain


def test_descriptions_and_metadata_are_not_translated(tmp_path):
    chrome = {"a": {"message": "Open $NAME$", "description": "Open"}}
    assert run(tmp_path, chrome) == {"a": {"message": "OPEN $NAME$", "description": "Open"}}
    arb = {"@@locale": "en", "a": "Open", "@a": {"description": "Open"}}
    assert run(tmp_path, arb) == arb | {"@@locale": "de", "a": "OPEN"}


def test_previous_values_and_keys_are_kept_in_the_sources_order(tmp_path):
    result = run(
        tmp_path, {"a": "Open", "b": {"c": "Open"}}, previous={"z": "Zu", "b": {"c": "Auf", "d": [1]}, "a": ""}
    )
    assert list(result.items()) == [("a", "OPEN"), ("b", {"c": "Auf", "d": [1]}), ("z", "Zu")]


def test_a_previous_file_in_another_language_is_refused(tmp_path):
    with pytest.raises(Unreadable, match="is in fr"):
        run(tmp_path, {"a": "Open"}, previous={"@@locale": "fr"})


@pytest.mark.parametrize("name", ["0", "link", "button", "bold"])
def test_a_programs_own_tags_are_pairs_and_the_text_is_not_escaped(tmp_path, name):
    units = []
    result = run(tmp_path, [f"Open  <{name}>it</{name}> &\ngo"], change=lambda unit: units.append(unit) or mark(unit))
    assert units == [["Open  ", Tag("open", 0), "it", Tag("close", 0), " &\ngo"]]
    assert result == [f"OPEN  <{name}>it</{name}> &\ngo"]


def test_a_message_whose_arguments_change_places_is_left_empty(tmp_path):
    warnings = []
    assert run(tmp_path, {"a": "%s of %d"}, change=backwards, warnings=warnings) == {"a": ""}
    assert "key a was left empty" in warnings[0]


@pytest.mark.parametrize(("now", "before"), [("Open", {"one": "Auf " * 99}), ({"b": "Open"}, "Auf"), (["Open"], "Auf")])
def test_a_previous_value_of_another_shape_is_kept(tmp_path, now, before):
    warnings = []
    result = run(tmp_path, {"a": now, "z": "Open"}, previous={"a": before}, warnings=warnings)
    assert (result, "key a has another shape" in warnings[0]) == ({"a": before, "z": "OPEN"}, True)


@pytest.mark.parametrize(
    ("rest", "broken"),
    [
        ('<a href="x>open', True),
        ("<!-- open", True),
        ("<code id=a>open", True),
        ("<code>a</code>", False),
        ("<b", False),
    ],
)
def test_markup_that_hides_the_end_of_a_message_is_reported(tmp_path, rest, broken):
    warnings = []
    assert run(tmp_path, {"a": f"<b>Open</b> {rest}"}, warnings=warnings) == {"a": f"<b>OPEN</b> {rest}"}
    assert ["key a has a tag" in warning for warning in warnings] == [True] * broken


@pytest.mark.parametrize(("target", "lacks_forms"), [("de", False), ("ru", True)])
def test_too_few_forms_between_bars_are_named(tmp_path, target, lacks_forms):
    warnings = []
    translated(tmp_path, "en.json", '{"a": "{n} file | {n} files", "b": "Home | Shop"}', target, warnings=warnings)
    assert bool(warnings) == lacks_forms
