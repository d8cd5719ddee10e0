"""What every keyed format does alike."""

import json
from xml.etree import ElementTree

import pytest
import yaml

from tests.tonle.documents.catalogues.rewriting import translated
from tonle.documents import formats
from tonle.documents.catalogues.keyed.changes import Changes
from tonle.documents.document import Document
from tonle.errors import Unreadable

# Each has two messages, a and b, with room for a comment before the second.
FILES = {
    "en.json": ('{{"a": "{a}", {note}"b": "{b}"}}', ""),
    "en.arb": ('{{"a": "{a}", {note}"b": "{b}"}}', ""),
    "en.strings": ('"a//" = "{a}";\n{note}"b" = "{b}";\n', "/* Mine\n   alone */\n"),
    "en.properties": ("a={a}\n{note}b={b}\n", "# Mine\n"),
    "en.yml": ("menu:\n  a: {a}\n{note}  b: |-\n    {b}\n", "  # Mine\n"),
    "en.xml": (
        '<resources>\n<string name="a">{a}</string>\n{note}<string name="b">{b}</string>\n</resources>',
        "<!-- Mine -->\n",
    ),
    "en.resx": (
        '<root>\n<data name="a"><value>{a}</value></data>\n{note}<data name="b"><value>{b}</value></data>\n</root>',
        "<!-- Mine -->\n",
    ),
}


def text(name, a, b, with_note=False):
    template, note = FILES[name]
    return template.format(a=a, b=b, note=note if with_note else "")


def translated_again(folder, name, old_source, old_result, edited, source, warnings=None):
    def catalogue(content):
        (folder / name).write_text(content)
        document = Document(folder / name, name, "de")
        return formats.module_of(formats.recognize(document)).Catalogue(document)

    origins = Changes(catalogue(old_source), {}).origins_of(catalogue(old_result))
    (folder / "edited").write_text(edited)
    current = catalogue(source)
    current.document.previous = folder / "edited"
    changes = Changes(current, origins)
    previous = current.previous()
    changes.empty_outdated(previous)
    if warnings is not None:
        warnings += current.document.warnings
    return translated(folder, name, source, previous=previous.encode().decode(), warnings=warnings)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", FILES)
def test_a_persons_comment_in_the_previous_translation_stays_once(tmp_path, name, line_end):
    source = text(name, "Open it", "Open all").replace("\n", line_end)
    previous = text(name, "Eins", "Zwei", with_note=True)
    result = translated(tmp_path, name, source, previous=previous)
    assert result == previous.replace("\n", line_end)
    assert translated(tmp_path, name, source, previous=result) == result


@pytest.mark.parametrize("name", FILES)
def test_only_the_models_outdated_and_untranslated_strings_are_translated_again(tmp_path, name):
    def again(*versions):
        return translated_again(tmp_path, name, *(text(name, *version) for version in versions))

    old = ("Old one", "Old two")
    assert again(old, ("Eins", "Zwei"), ("Meins", "Zwei"), ("Open it", "Open all")) == text(name, "Meins", "OPEN all")
    new = ("Open it", "Open all")
    assert again(new, ("Open it", "Zwei"), ("Open it", "Zwei"), new) == text(name, "OPEN it", "Zwei")


def test_a_name_that_a_program_reads_stays_among_messages(tmp_path):
    source = '{"icon": "open", "type": "Open file", "label": "open", "title": "Open the file"}'
    expected = '{"icon": "open", "type": "OPEN FILE", "label": "OPEN", "title": "OPEN the FILE"}'
    warnings = []
    assert translated(tmp_path, "en.json", source, warnings=warnings) == expected
    assert warnings == ["These seem to be names that a program reads, and were not translated: icon."]


@pytest.mark.parametrize("name", FILES)
def test_each_of_a_repeated_key_keeps_its_own_translation(tmp_path, name):
    def with_one_key(a, b):
        return text(name, a, b).replace('"a//"', '"b"').replace('"a"', '"b"').replace("a=O", "b=O").replace("a:", "b:")

    previous = with_one_key("Ohne", "Zwei")
    assert translated(tmp_path, name, with_one_key("Open it", "Open all"), previous=previous) == previous


def array_of(items):
    written = "".join(f"\n    <item>{item}</item>" for item in items)
    return f'<resources>\n  <string-array name="a">{written}\n  </string-array>\n</resources>'


# How to write a file with the list "a", and how to read that list.
LISTS = {
    "en.json": (lambda items: json.dumps({"a": items}, indent=2), lambda text: json.loads(text)["a"]),
    "en.yml": (lambda items: yaml.dump({"a": items}), lambda text: yaml.safe_load(text)["a"]),
    "en.yaml": (lambda items: json.dumps({"a": items}), lambda text: yaml.safe_load(text)["a"]),
    "en.xml": (array_of, lambda text: [item.text for item in ElementTree.fromstring(text).iter("item")]),
}


@pytest.mark.parametrize("name", LISTS)
@pytest.mark.parametrize(
    ("edited", "source", "expected", "set_aside"),
    [
        ("Los Meins", "Open Go Stop", "OPEN Los Meins", ""),
        ("Los Meins", "Stop Go", "Meins Los", ""),
        ("Los Meins", "Stop", "Meins", ""),  # the model's translation goes with its source
        ("Los Meins", "Stop Open", "Meins OPEN", ""),
        ("Los Meins", "Go", "Los", "Meins"),
        ("Los Meins", "Go Open", "Los OPEN", "Meins"),
        ("Meins Los Halt", "Open Go Stop", "Meins Los Halt", ""),  # a person has added it to both files
        ("Meins Los Halt", "Go Stop", "Meins Los Halt", ""),  # or only to the translation
        ("Meins", "Go Stop", "Meins", ""),
        ("Halt", "Go Stop", "Go Halt", ""),
    ],
)
def test_a_translation_follows_its_item_in_a_list(tmp_path, name, edited, source, expected, set_aside):
    write, read = LISTS[name]
    versions = [write(items.split()) for items in ("Go Stop", "Los Halt", edited, source)]
    warnings = []
    result = translated_again(tmp_path, name, *versions, warnings)
    assert read(result) == expected.split()
    assert set_aside in result
    assert len(warnings) == bool(set_aside)


@pytest.mark.parametrize("name", ["en.json", "en.yml"])
def test_an_item_with_several_fields_is_followed_when_one_changes(tmp_path, name):
    write, read = LISTS[name]
    source = [{"q": "Why is it so?", "a": ["It is old.", "It is so."]}]
    result = [{"q": "Warum?", "a": ["Alt.", "So."]}]
    edited = [{"q": "Wieso?", "a": ["Alt.", "Meins."]}]
    new = [{"q": "Is it open?", "a": []}, {"q": "Why is it so?", "a": ["It is open.", "It is so."]}]
    again = translated_again(tmp_path, name, *map(write, (source, result, edited, new)))
    assert read(again) == [{"q": "Is it OPEN?", "a": []}, {"q": "Wieso?", "a": ["It is OPEN.", "Meins."]}]


@pytest.mark.parametrize("name", LISTS)
@pytest.mark.parametrize("source", [["Open"], ["Open", "Go", "Stop"]])
def test_with_no_record_a_list_of_another_length_is_set_aside(tmp_path, name, source):
    write, read = LISTS[name]
    warnings = []
    result = translated(tmp_path, name, write(source), previous=write(["Los", "Halt"]), warnings=warnings)
    assert read(result) == ["OPEN", *source[1:]]
    assert result.count("Los") == result.count("Halt") == 1
    assert "has other items" in warnings[0]
    assert translated(tmp_path, name, write(source), previous=result) == result


def test_a_file_that_is_a_list_is_matched_by_its_ids_or_else_refused(tmp_path):
    source = '[{"id": "c", "text": "Open it"}, {"id": "a", "text": "Go"}]'
    result = translated(
        tmp_path, "en.json", source, previous='[{"id": "a", "text": "Los"}, {"id": "b", "text": "Weg"}]'
    )
    assert [item["text"] for item in json.loads(result)] == ["OPEN it", "Los", "Weg"]
    previous = '[{"id": "a", "text": "Los"}, {"id": "b", "text": "Weg"}]'
    assert json.loads(translated_again(tmp_path, "en.json", "[]", "[]", previous, source)) == json.loads(result)
    with pytest.raises(Unreadable, match='put "" for each new item'):
        translated(tmp_path, "en.json", '["Open it", "Go"]', previous='["Los"]')


def test_an_edit_in_an_android_array_outlasts_a_new_item_and_a_changed_string(tmp_path):
    def resources(string, *items):
        array = "".join(f"<item>{item}</item>" for item in items)
        return f'<resources><string name="a">{string}</string><string-array name="b">{array}</string-array></resources>'

    versions = [("Old", "Go"), ("Alt", "Los"), ("Alt", "Meins"), ("New", "Go", "Stop")]
    assert "Meins" in translated_again(tmp_path, "a.xml", *(resources(*version) for version in versions))


@pytest.mark.parametrize("name", FILES)
def test_a_string_that_was_left_for_its_arguments_is_named_each_time(tmp_path, name):
    warnings = []
    previous = text(name, "Open %s in %s", "OK")
    assert translated(tmp_path, name, previous, previous=previous, warnings=warnings) == previous
    assert len(warnings) == 1
    assert "is untranslated in the previous file" in warnings[0]
