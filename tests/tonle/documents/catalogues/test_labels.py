"""Accelerators, and what is not prose, in the messages of any format."""

import json
import re
import shutil
import subprocess

import pytest

from tests.tonle.documents.catalogues.rewriting import translated


def shout(unit):
    return [part.upper() if isinstance(part, str) else part for part in unit]


def message(folder, text, change=shout):
    menu = {"key": text, "others": ["&Go", "_Go", "~Go"]}
    return json.loads(translated(folder, "en.json", json.dumps(menu), change=change))["key"]


@pytest.mark.parametrize(
    ("source", "label", "answer", "wanted"),
    [
        ("E&xit", "Exit", "Beenden", "&Beenden"),
        ("A&dd", "Add", "Ändern", "Än&dern"),
        ("&Open", "Open", "Öffnen", "Ö&ffnen"),
        ("_File", "File", "Datei", "_Datei"),
        ("Pre_view the page", "Preview the page", "Aktive Vorschau", "Aktive _Vorschau"),
        ("Show hi_dden files", "Show hidden files", "Versteckte Dateien", "Versteckte _Dateien"),
        ("~Open", "Open", "Открыть", "~Открыть"),
        ("Save (&S)", "Save", "Speichern", "&Speichern"),
        ("E&&xit", "Exit", "Beenden", "&&Beenden"),
        ("O&K", "OK", "Gut", "&Gut"),
        ("Save &as...", "Save as...", "រក្សាទុកជា...", "រក្សាទុកជា(&A)..."),
        ("_Name:", "Name:", "ឈ្មោះ ៖", "ឈ្មោះ(_N) ៖"),
        ("&Copy PDF", "Copy PDF", "PDF をコピー", "PDF をコピー(&C)"),
        ("Find && &Replace", "Find && Replace", "Suchen && Ersetzen", "Suchen && E&rsetzen"),
        ("&Cut and paste", "Cut and paste", "Cut & Paste", "&Cut && Paste"),
        ("&Send %s", "Send %s", "%s abgeben", "%s &abgeben"),
        ("_Use {user_name}", "Use {user_name}", "{user_name} nehmen", "{user_name} _nehmen"),
        ("<b>_Bold</b>", "Bold", "Fett", "<b>_Fett</b>"),
        ("E&xit", "Exit", "Exit", "E&xit"),
    ],
)
def test_a_label_is_translated_without_its_accelerator_and_gets_one_back(tmp_path, source, label, answer, wanted):
    assert message(tmp_path, source, lambda unit: [answer if part == label else part for part in unit]) == wanted


@pytest.mark.parametrize(
    "text",
    [
        *("R&D budget", "Q&A time", "Terms & Conditions", "Fish &amp; chips", "Drag&drop", "Open a.php?x=1&y=2"),
        *("snake_case", "Invalid user_id", "First_name", "Use snake_case", "Set MAX_SIZE", "_Very_ good"),
        *("The _id field", "_Two words_ here", "About ~5 minutes", "Open ~/notes", "~~Old~~ price"),
    ],
)
def test_signs_that_are_no_accelerators_stay_where_they_are(tmp_path, text):
    def with_first_word(unit):
        return ["Neu ", *unit]

    assert message(tmp_path, text, with_first_word) == "Neu " + text


LITERALS = r"""
MMMM d, yyyy ¦ %Y-%m-%d ¦ %-d %b %Y ¦ h:mm a ¦ dd/MM/yyyy ¦ yyyy-MM-dd'T'HH:mm:ssZ ¦ EEE, MMM d 'at' h a ¦ Do MMMM YYYY
F j, Y ¦ g:i a ¦ jS F Y \a\t H:i ¦ yMMMd ¦ yyyy年M月d日 ¦ #,##0.00;[Red]-#,##0.00 ¦ Ctrl+S ¦ Ctrl+K Ctrl+Enter
<Primary><Shift>z ¦ *.png;*.jpg ¦ image/png, image/* ¦ en_US ¦ zh-Hans ¦ ltr ¦ true ¦ default:LTR ¦ 1px solid #ccc
font-weight: bold; color: red ¦ ^[a-z]+\d*$ ¦ 'Noto Sans', Arial, sans-serif ¦ translator-credits
"""
PROSE = """
May ¦ Add ¦ Days ¦ Mass ¦ Hmm ¦ Do ¦ My day ¦ A day ¦ n/a ¦ audio/video ¦ Command-line ¦ Shift+click ¦ non-US ¦ True
color: red ¦ Red, green, blue ¦ Day 1 ¦ 'Hello' ¦ [none] ¦ no ¦ 10.0 meters
"""


@pytest.mark.parametrize("text", re.split(" ¦ |\n", LITERALS.strip()))
def test_what_is_not_prose_stays(tmp_path, text):
    assert message(tmp_path, text, lambda unit: ["changed", *unit]) == text


@pytest.mark.parametrize("text", re.split(" ¦ |\n", PROSE.strip()))
def test_words_that_look_like_it_are_translated(tmp_path, text):
    assert message(tmp_path, text) == text.upper()


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("Images (*.png *.jpg);;All files (*)", "IMAGES (*.png *.jpg);;ALL FILES (*)"),
        ("Text|*.txt|All|*.*", "TEXT|*.txt|ALL|*.*"),
        ("&Save (Ctrl+S)", "&SAVE (Ctrl+S)"),
        ("Write it as dd/MM/yyyy or h:mm.", "WRITE IT AS dd/MM/yyyy OR h:mm."),
        ("Since %Y-%m-%d", "SINCE %Y-%m-%d"),
    ],
)
def test_literals_stay_inside_prose(tmp_path, source, wanted):
    assert message(tmp_path, source) == wanted


def test_an_xliff_label_with_codes_keeps_its_accelerator(tmp_path):
    unit = '<trans-unit id="1"><source>Sa&amp;ve <x id="1"/></source></trans-unit>'
    xliff = f'<xliff version="1.2"><file><body>{unit}</body></file></xliff>'
    result = translated(tmp_path, "a.xlf", xliff, change=lambda unit: [unit[1], unit[0].replace("Save ", " sichern")])
    assert '<x id="1"/> &amp;sichern</target>' in result


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext")
@pytest.mark.parametrize("answer", ["Dies & das", "នេះ & នោះ..."])
def test_gettext_finds_one_accelerator_in_each_translation(tmp_path, answer):
    source = "".join(f'msgid "{label}"\nmsgstr ""\n\n' for label in ("&File", "E&xit", "Save (&S)"))
    result = translated(tmp_path, "a.po", source, change=lambda unit: [answer])
    command = ["msgfmt", "--check", "--check-accelerators", "--use-fuzzy", "-o", tmp_path / "a.mo", "-"]
    subprocess.run(command, input=result.encode(), check=True)
    assert result.count("&&") == 3
