"""What every keyed format does alike."""

import pytest

from tests.tonle.documents.catalogues.rewriting import translated
from tonle.documents import formats
from tonle.documents.catalogues.keyed.changes import Changes
from tonle.documents.document import Document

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
    assert translated(tmp_path, "en.json", source) == expected


@pytest.mark.parametrize("name", FILES)
def test_each_of_a_repeated_key_keeps_its_own_translation(tmp_path, name):
    def with_one_key(a, b):
        return text(name, a, b).replace('"a//"', '"b"').replace('"a"', '"b"').replace("a=O", "b=O").replace("a:", "b:")

    previous = with_one_key("Ohne", "Zwei")
    assert translated(tmp_path, name, with_one_key("Open it", "Open all"), previous=previous) == previous


@pytest.mark.parametrize("name", ["en.json", "en.yml"])
def test_an_item_that_leaves_a_list_leaves_its_translation(tmp_path, name):
    old, result, new = '{"a": ["Go", "Open it"]}', '{"a": ["Los", "Auf"]}', '{"a": ["Open it"]}'
    warnings = []
    assert translated_again(tmp_path, name, old, result, result, new, warnings) == '{"a": ["OPEN it"]}'
    assert not warnings
    assert translated(tmp_path, name, new, previous=result, warnings=warnings) == result
    assert "another number of items" in warnings[0]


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
