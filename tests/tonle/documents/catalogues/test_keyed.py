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
    def catalogue(content):
        (tmp_path / name).write_text(content)
        document = Document(tmp_path / name, name, "de")
        return formats.module_of(formats.recognize(document)).Catalogue(document)

    def again(old_source, old_result, edited, source):
        origins = Changes(catalogue(text(name, *old_source)), {}).origins_of(catalogue(text(name, *old_result)))
        previous = catalogue(text(name, *edited))
        Changes(catalogue(text(name, *source)), origins).empty_outdated(previous)
        return translated(tmp_path, name, text(name, *source), previous=previous.encode().decode())

    old = ("Old one", "Old two")
    assert again(old, ("Eins", "Zwei"), ("Meins", "Zwei"), ("Open it", "Open all")) == text(name, "Meins", "OPEN all")
    new = ("Open it", "Open all")
    assert again(new, ("Open it", "Zwei"), ("Open it", "Zwei"), new) == text(name, "OPEN it", "Zwei")


def test_a_name_that_a_program_reads_stays_among_messages(tmp_path):
    source = '{"icon": "open", "type": "Open file", "label": "open", "title": "Open the file"}'
    expected = '{"icon": "open", "type": "OPEN FILE", "label": "OPEN", "title": "OPEN the FILE"}'
    assert translated(tmp_path, "en.json", source) == expected
