"""Files of translations become entries, in the shape in which the pipeline meets the same text."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.samples._office import package
from benchmarks.samples.xlsx import workbook
from tonle.documents.document import Document
from tonle.errors import Unreadable
from tonle.memory.files import xml_stream
from tonle.memory.files.export import write_tmx
from tonle.memory.files.formats import read_file
from tonle.memory.files.matching_tags import Mismatch
from tonle.memory.files.pairs import Languages, Pair, Side, Skipped
from tonle.memory.files.shaping import entries_of
from tonle.memory.keys import plain_text
from tonle.text.units.passes import recording
from tonle.text.units.unit import Tag

_SIGNS = {"open": "[{}:", "close": "]", "object": "(o{})", "anchor": "(a{})", "break": "(b{})"}


def shown(entry):
    return tuple(
        "".join(part if isinstance(part, str) else _SIGNS[part.kind].format(part.id) for part in unit)
        for unit in (entry.source, entry.target)
    )


class Read:
    def __init__(self, path, source="en", target="de", **settings):
        reading = read_file(Document(path, path.name, "", **settings), Languages(source, target))
        self.languages = reading.source, reading.target
        self.entries = []
        self.skipped = []
        for pair in reading.pairs:
            try:
                if isinstance(pair, Skipped):
                    raise Mismatch(pair.cause)
                self.entries += entries_of(pair)
            except Mismatch as cause:
                self.skipped.append(f"{pair.place}: {cause}")
        self.pairs = list(map(shown, self.entries))


@pytest.fixture
def read(tmp_path):
    def read(name, content, *languages, **settings):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Read(tmp_path / name, *languages, **settings)

    return read


def tmx(*units, head='<?xml version="1.0"?>', srclang="EN-US"):
    def variants(unit):
        return "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit.items())

    body = "".join(f"<tu>{variants(unit)}</tu>\n" for unit in units)
    return f'{head}<tmx version="1.4"><header srclang="{srclang}"/><body>\n{body}</body></tmx>'


THREE = {"EN-US": "Good day.", "de_DE": "Guten Tag.", "km-KH": "សួស្តី។"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_tmx_is_read_in_any_encoding_and_either_direction(read, encoding):
    head = '<?xml version="1.0" encoding="UTF-16"?>\r\n<!DOCTYPE tmx SYSTEM "tmx11.dtd">'
    content = tmx(THREE, {"EN-US": "Alone."}, head=head).replace("xml:lang", "lang").encode(encoding)
    result = read("m.tmx", content, "km", "en")
    assert result.pairs == [("សួស្តី។", "Good day.")]
    assert result.skipped == ["Unit 2 (line 4): it has text in EN-US, and not in both km and en"]


def test_languages_may_be_left_out_only_where_there_is_no_choice(read):
    two = tmx({"de": "Ja gern.", "EN-US": "Yes please."})
    assert read("m.tmx", two, None, None).languages == ("en", "de")
    assert read("m.xml", two, None, "en").languages == ("de", "en")
    assert read("m.tmx", tmx(THREE), None, "km").languages == ("en", "km")
    for content in (tmx(THREE), two.replace('srclang="EN-US"', 'srclang="*all*"')):
        with pytest.raises(Unreadable, match="Give `source` and `target`"):
            read("m.tmx", content, None, None)


def test_the_region_that_is_asked_for_is_preferred(read):
    content = tmx({"en": "Bus", "pt-PT": "Autocarro", "pt-BR": "Ônibus"})
    assert read("m.tmx", content, "en", "pt_br").pairs == [("Bus", "Ônibus")]


def test_control_characters_do_not_stop_an_import_wherever_a_block_ends(read, monkeypatch):
    content = tmx({"en": "An e&#x1E;mail\x0bhere\x01.", "de": "Eine E&#30;Mail&#x0;.&#10;Ja."})
    for size in range(30, 60):
        monkeypatch.setattr(xml_stream, "_BLOCK", size)
        assert read("m.tmx", content).pairs == [("An e\u2011mail here.", "Eine E\u2011Mail.\nJa.")]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (
            '<bpt i="1" x="1"/>Red<ept i="1"/> <bpt i="2" x="2"/>car<ept i="2"/>',
            '<bpt i="1" x="2"/>Auto<ept i="1"/> <bpt i="2" x="1"/>rot<ept i="2"/>',
            ("[0:Red] [1:car]", "[1:Auto] [0:rot]"),
        ),
        ("A <hi>big</hi> one", "Ein <hi>großes</hi>", ("A [0:big] one", "Ein [0:großes]")),
        ('Hi <ph x="1"/>, come', 'Komm, <ph x="1"/>', ("Hi (o0), come", "Komm, (o0)")),
        ('Go.<ph x="1"/>', 'Geh <ph x="1"/> los.', ("Go.(a0)", "Geh (a0) los.")),
        ("One <ph>&lt;br/></ph> two", "Eins<ph>&lt;br/></ph>zwei", ("One (b0) two", "Eins(b0)zwei")),
        ('See <ph type="fnote">{<sub>Note</sub>}</ph> it', "Sieh es", ("See  it", "Sieh es")),
        ('<it pos="end">}</it>Go on', '<it pos="end">}</it>Weiter', ("(a0)Go on", "(a0)Weiter")),
        ("<ut>{\\b </ut>Go<ut>}</ut> on", "Weiter", ("Go on", "Weiter")),
        ("<ph>&lt;b></ph>Go<ph>&lt;/b></ph>", "<ph>&lt;b></ph>Los<ph>&lt;/b></ph>", ("[0:Go]", "[0:Los]")),
        ("Press &lt;x1/> now", "Jetzt &lt;x1/> drücken", ("Press (o0) now", "Jetzt (o0) drücken")),
        ('<bpt i="1"/>a <bpt i="2"/>b<ept i="1"/> c<ept i="2"/>', "x y", ("a b c", "x y")),
        ("Go\n      on", "Weiter", ("Go on", "Weiter")),
    ],
)
def test_tmx_codes_become_tags_of_the_right_kind(read, source, target, expected):
    assert read("m.tmx", tmx({"en": source, "de": target})).pairs == [expected]


def test_a_code_in_khmer_gets_its_kind_from_the_other_side(read):
    content = tmx({"km": 'ទៅ<ph x="1"/>ផ្ទះ', "en": 'Go<ph x="1"/> home'})
    assert read("m.tmx", content, "km", "en").pairs == [("ទៅ(a0)ផ្ទះ", "Go(a0) home")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.tmx", tmx(THREE)[:-20], "cut short"),
        ("m.tmx", tmx(THREE, head='<!DOCTYPE tmx [<!ENTITY a "b">]>'), "entities"),
        ("m.tmx.gz", b"\x1f\x8b\x08\x00", "Unpack it"),
        ("m.doc", "text", "Use one of"),
        ("m.csv", "en,fr\nYes.,Oui.\n", "unclear which columns"),
        ("m.po", 'msgid ""\nmsgstr "Language: fr\\n"\n', "not from en to de"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused(read, name, content, message):
    with pytest.raises(Unreadable, match=message):
        read(name, content)


def shaped(source, target, accelerators=None):
    return entries_of(Pair("Row 1", Side([source]), Side([target]), accelerators))


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("<i>a b</i> and <b>c</b>", "<b>x</b> und <i>y</i>", [("[0:a b] and [1:c]", "[1:x] und [0:y]")]),
        ("See [docs](a.md).", "Siehe [Doku](de/a.md).", [("See [0:docs].", "Siehe [0:Doku].")]),
        ("A <b>big</b> one", "Ein großes", [("A big one", "Ein großes")]),
        ("A big one & all", "Ein <b>großes</b> **Ding**", [("A big one & all", "Ein großes **Ding**")]),
        ("<p>Hello there.</p>", "<p>Hallo.</p>", [("Hello there.", "Hallo.")]),
        ("A <img src=a> b", "<img src=a> c", [("A <img src=a> b", "<img src=a> c"), ("A (o0) b", "(o0) c")]),
        ("%s of %s", "%2$s von %1$s", [("%s of %s", "%2$s von %1$s")]),
        ("File_name here", "File_name hier", [("File_name here", "File_name hier")]),
        ("E&xit", "&Beenden", [("E&xit", "&Beenden"), ("Exit", "Beenden")]),
        (
            "Got {n, plural, one {# file} other {# files}}.",
            "មាន {n, plural, other {ឯកសារ #}}។",
            [("(o0) file", "ឯកសារ (o0)"), ("(o0) files", "ឯកសារ (o0)"), ("Got (o0).", "មាន (o0)។")],
        ),
    ],
)
def test_markup_in_text_is_paired_by_what_it_is(source, target, expected):
    assert list(map(shown, shaped(source, target))) == expected


@pytest.mark.parametrize(
    ("source", "target", "cause"),
    [
        ("Hi {name}", "Hallo", "lacks '{name}'"),
        ("Hi", "Hallo %s", "adds '%s'"),
        ("%s of %d", "%d von %s", "reorders"),
        ("See <img src=a.png> here", "Siehe hier", "lacks '<img"),
        ("Save", "Save", "repeats"),
        ("Save", " \u200b", "no translation"),
        ("12", "១២", "no words"),
        ("a" * 30_000, "b", "more than"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_not_safe_is_reported(source, target, cause):
    with pytest.raises(Mismatch, match=re.escape(cause)):
        shaped(source, target)


_PIECES = [
    "go ",
    "now",
    " ",
    "<b>",
    "</b>",
    "<br>",
    "**",
    "<img src=a>",
    "[a](b)",
    "{n}",
    "&amp;",
    "\n",
    "ទៅ",
    "<",
    "#",
]
_TEXTS = st.lists(st.sampled_from([*_PIECES, "{n, plural, other {", "}}", "\r", "\x01"]), max_size=9).map("".join)


@settings(max_examples=80)
@given(source=_TEXTS, target=_TEXTS)
def test_both_sides_have_the_same_tags_and_survive_an_export(tmp_path_factory, source, target):
    try:
        entries = shaped(f"a {source}", f"b {target}")
    except Mismatch:
        return
    for entry in entries:
        own, others = ([part for part in unit if isinstance(part, Tag)] for unit in (entry.source, entry.target))
        assert sorted(own) == sorted(others)
    path = tmp_path_factory.getbasetemp() / "exported.tmx"
    path.write_bytes(b"".join(write_tmx("en", "de", [entries])))
    assert Read(path).entries == entries


@given(st.lists(st.sampled_from(_PIECES), max_size=9).map("".join))
def test_a_source_has_the_text_that_the_pipeline_meets(text):
    met = []
    recording(lambda unit, _: met.append(plain_text(unit).split()))([f"a {text} z"], "")
    assert [plain_text(shaped(f"a {text} z", f"b {text} y")[0].source).split()] == met


def test_xliff_gives_only_what_a_person_stands_for(read):
    units = [
        ("", 'Click <g id="5">Save</g> <x id="6"/>', "", '<x id="6"/> <g id="5">Speichern</g>'),
        ("", "&amp;Open", 'state="translated"', "Ö&amp;ffnen"),
        ('approved="yes"', "OK", "", "OK"),
        ("", '<x id="1"/>Go on.<x id="2"/>', "", "Weiter."),
        ("", 'Greet <x id="1"/>.', "", "Grüße."),
        ("", "Copied", "", "Copied"),
        ('approved="no"', "One", "", "Eins"),
        ("", "Two", 'state="needs-review-translation"', "Zwei"),
        ("", "Three", 'state="translated" state-qualifier="mt-suggestion"', "Drei"),
        ("", "Four", 'state="final" state-qualifier="mt-suggestion"', "Vier"),
        ('translate="no"', "Five", "", "Fünf"),
    ]
    unit = '<trans-unit id="u" {}><source>{}</source><target {}>{}</target></trans-unit>'
    body = "".join(unit.format(*each) for each in units)
    content = f'<xliff version="1.2"><file source-language="en-US" target-language="de">{body}</file></xliff>'
    result = read("m.xlf", content, None, None)
    assert result.pairs == [
        ("Click [0:Save] (o1)", "(o1) [0:Speichern]"),
        ("Open", "Öffnen"),
        ("OK", "OK"),
        ("Go on.", "Weiter."),
        ("Four", "Vier"),
    ]
    assert len(result.skipped) == 5
    assert read("m.xlf", content, "de", "en").pairs[1] == ("Öffnen", "Open")
    assert read("m.xlf", content, "en", "km").pairs == []


def test_xliff_2_and_trados_keep_their_states_elsewhere(read):
    states = ['state="reviewed"', 'state="translated" subState="tonle:needs-review"', 'state="initial"', ""]
    segments = [
        f"<segment {state}><source>a{n}</source><target>b{n}</target></segment>" for n, state in enumerate(states)
    ]
    content = f'<xliff version="2.0" srcLang="en" trgLang="de"><file><unit>{"".join(segments)}</unit></file></xliff>'
    assert read("m.xliff", content).pairs == [("a0", "b0"), ("a3", "b3")]

    def marks(word):
        return "".join(f'<mrk mtype="seg" mid="{n}">{word}{n}</mrk>' for n in range(3))

    stages = ["Translated", "Draft", "RejectedTranslation"]
    statuses = "".join(f'<sdl:seg id="{n}" conf="{stage}"/>' for n, stage in enumerate(stages))
    content = f"""<xliff xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0" sdl:version="1.0"><file><body><trans-unit>
        <source/><seg-source>{marks("a")}</seg-source><target>{marks("b")}</target>
        <sdl:seg-defs>{statuses}</sdl:seg-defs></trans-unit></body></file></xliff>"""
    assert read("m.sdlxliff", content).pairs == [("a0", "b0")]


PO = r"""msgid ""
msgstr "Language: ru\n"

msgid "_File"
msgstr "_Файл"

#, fuzzy
msgid "Edit"
msgstr "Правка"

msgid "Help"
msgstr ""

msgid "%d day"
msgid_plural "%d days"
msgstr[0] "%d день"
msgstr[1] "%d дня"
msgstr[2] "%d дней"

msgid "One hour"
msgid_plural "%d hours"
msgstr[0] "%d час"
msgstr[1] "%d часа"
msgstr[2] "%d часов"

msgid "<p>Press Ctrl+S.</p><p>Wait.</p>"
msgstr "<p>Нажмите Ctrl+S.</p><p>Ждите.</p>"

#~ msgid "Old"
#~ msgstr "Старый"
"""


def test_a_catalogue_gives_labels_plural_forms_and_paragraphs(read):
    result = read("m.po", PO.replace("\n", "\r\n"), None, None)
    assert result.languages == ("en", "ru")
    assert dict(result.pairs) == {
        "File": "Файл",
        "%d day": "%d день",
        "%d days": "%d дней",
        "%d hours": "%d часов",
        "Press Ctrl+S.": "Нажмите Ctrl+S.",
        "Press (o0).": "Нажмите (o0).",
        "Wait.": "Ждите.",
    }
    assert result.skipped == ["Line 8: it is fuzzy", "Line 11: it has no translation", "Line 29: it is obsolete"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.csv", 'en,km\n"Yes, go.",ទៅចុះ។\nStop.,ឈប់។\n'),
        ("m.csv", "Our sentences\n\nNo;Khmer;Note;English\n1;ទៅចុះ។;x;Yes, go.\n\n2;ឈប់។;;Stop.\n"),
        ("m.csv", 'Translation,Source\nទៅចុះ។,"Yes, go."\nឈប់។,Stop.\n'),
        ("m.tsv", "Yes, go.\tទៅចុះ។\nStop.\tឈប់។\n"),
        ("m.txt", "1\tទៅចុះ។\tYes, go.\n2\tឈប់។\tStop.\n"),
    ],
)
def test_a_table_is_read_however_it_is_laid_out(read, name, content):
    result = read(name, content, "en", "km")
    assert (result.pairs, result.skipped) == ([("Yes, go.", "ទៅចុះ។"), ("Stop.", "ឈប់។")], [])


def test_a_row_whose_cells_have_shifted_is_named(read):
    result = read("m.csv", "English,German\nStop.,Halt.\nYes, go.,Ja.\nWait.,Warte.\n", None, None)
    assert result.pairs == [("Stop.", "Halt."), ("Wait.", "Warte.")]
    assert result.skipped[0].startswith("Row 3: it has too many cells")


def test_each_sheet_of_a_workbook_that_has_the_languages_is_read(tmp_path):
    sheets = {
        "Notes": [["Made in", "May"], ["Checked by", "Dara"]],
        "A": [["Title"], ["de", "en"], ["Halt.", "Stop."], ["", "Lonely."]],
        "B": [["English", "German"], ["Wait.", "Warte."]],
    }
    package(tmp_path / "m.xlsx", workbook(sheets))
    result = Read(tmp_path / "m.xlsx")
    assert result.pairs == [("Stop.", "Halt."), ("Wait.", "Warte.")]
    assert [line.partition(":")[0] for line in result.skipped] == ["Sheet 'Notes'", "Sheet 'A', row 4"]
