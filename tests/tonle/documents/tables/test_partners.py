import pytest

from tests.tonle.documents.tables.translating import translated

ROWS = "a,Open the door.,Tür bitte öffnen.\r\nb,Close the window.,\r\nc,Save\r\n"
FILLED = "a,Open the door.,Tür bitte öffnen.\r\nb,Close the window.,CLOSE THE WINDOW.\r\nc,Save,SAVE\r\n"


@pytest.mark.parametrize(
    "names",
    [
        "English,German",
        "en,de",
        "en-US,de_DE",
        "eng,deu",
        "text,text_de",
        "en_text,de_text",
        "titleEn,titleDe",
        "English (en),Deutsch",
        "Source (en),Target (de)",
        "English text,German translation",
        "source,target",
        "text,translation",
        "Message,German",
        "en,en_de",
    ],
)
def test_only_the_blanks_are_filled(tmp_path, names):
    result, document = translated(tmp_path / "a.csv", f"key,{names}\r\n{ROWS}")
    assert result.decode() == f"key,{names}\r\n{FILLED}"
    assert (document.chosen_columns, document.warnings) == ([names.split(",")[0]], [])


@pytest.mark.parametrize("name", ["Khmer (km)", "ខ្មែរ", "ភាសាខ្មែរ", "KH"])
def test_khmer_is_known_by_its_names(tmp_path, name):
    result, _ = translated(tmp_path / "a.tsv", f"{name}\tEnglish\nទឹក\tWater\n\tRice\n", "km")
    assert result.decode().endswith("ទឹក\tWater\nRICE\tRice\n")


@pytest.mark.parametrize("options", [{"beside": True}, {"columns": ["English"]}, {"columns": ["German"]}])
def test_options_do_not_overwrite_the_source(tmp_path, options):
    result, _ = translated(tmp_path / "a.csv", f"key,English,German\r\n{ROWS}", **options)
    assert result.decode() == f"key,English,German\r\n{FILLED}"


def test_other_languages_and_notes_stay(tmp_path):
    table = "fr,en,de,comment\nOuvrez la porte.,Open the door.,,Shown on a button.\n"
    result, document = translated(tmp_path / "a.csv", table)
    assert result.decode() == table.replace(",,", ",OPEN THE DOOR.,")
    assert "'comment'" in document.warnings[0]
    assert b",OUVREZ LA PORTE.," in translated(tmp_path / "a.csv", source="fr")[0]


def test_a_full_table_says_that_nothing_was_translated(tmp_path):
    result, document = translated(tmp_path / "a.csv", "en,de\nWater,Wasser\n")
    assert (result, document.warnings.codes) == (b"en,de\nWater,Wasser\n", ["nothing_translated"])


@pytest.mark.parametrize(
    ("table", "target", "chosen"),
    [
        ("source,target\nThe river rose and the road was closed.,The road was closed.\n", "de", ["source", "target"]),
        ("route,route_km\nGo along the river.,12\nTake the old road.,\n", "km", ["route"]),
        ("text,target\nThe food was cold.,\n", "de", ["text"]),
        ("reply,reply_to\nIt is late.,Where is the bus?\n", "de", ["reply", "reply_to"]),
    ],
)
def test_columns_that_only_look_like_partners_are_translated_in_place(tmp_path, table, target, chosen):
    result, document = translated(tmp_path / "a.csv", table, target)
    assert document.chosen_columns == chosen
    assert table.splitlines()[1].upper() in result.decode()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('{"text": "Go.", "text_de": "Geh."}', '{"text": "Go.", "text_de": "Geh."}'),
        ('{"text_de": "", "text": "Go."}', '{"text_de": "GO.", "text": "Go."}'),
        ('{"text": "Go null.", "text_de": null, "n": null}', '{"text": "Go null.", "text_de": "GO NULL.", "n": null}'),
        ('{"text":"Go."}', '{"text":"Go.","text_de":"GO."}'),
        (
            '{"text": ["Go.", "Run."], "text_de": ["Geh.", ""]}',
            '{"text": ["Go.", "Run."], "text_de": ["Geh.", "RUN."]}',
        ),
        ('{"text": ["Go.", 1], "text_de": null}', '{"text": ["Go.", 1], "text_de": ["GO.", 1]}'),
        ('{"t": {"en": "Go.", "de": null}}', '{"t": {"en": "Go.", "de": "GO."}}'),
        ('{"en": {"t": "Go."}, "de": {"t": ""}}', '{"en": {"t": "Go."}, "de": {"t": "GO."}}'),
    ],
)
def test_json_lines_are_filled_where_blank_null_or_missing(tmp_path, line, expected):
    last = '\n{"text": "Stop.", "text_de": "Halt."}'
    assert translated(tmp_path / "a.jsonl", line + last)[0].decode() == expected + last


def test_asked_columns_that_are_empty_are_reported(tmp_path):
    assert translated(tmp_path / "a.csv", "id,text\n", columns=["text"])[1].warnings.codes == ["nothing_translated"]


@pytest.mark.parametrize(
    ("names", "target"),
    [
        ("Distance,Distance (km)", "km"),
        ("Activity,Target (km)", "km"),
        ("Source,Target (USD)", "de"),
        ("comment,km", "km"),
        ("rain,rain_ml", "ml"),
        ("Area,Area (ha)", "ha"),
        ("question,question_id", "id"),
        ("response,response_ms", "ms"),
        ("text,no", "no"),
        ("comment,tel", "te"),
    ],
)
def test_a_unit_or_a_word_is_no_language(tmp_path, names, target):
    result, _ = translated(tmp_path / "a.csv", f"{names}\nIt is far from here.,\n", target)
    assert result.decode() == f"{names}\nIT IS FAR FROM HERE.,\n"


@pytest.mark.parametrize(
    ("names", "target", "other"),
    [
        ("comment,comment_km", "km", ""),
        ("text,km", "km", ""),
        ("comment,Khmer (km)", "km", ""),
        ("Source,Target (km)", "km", ""),
        ("route_en,route_km", "km", ""),
        ("en,no", "no", ""),
        ("reply_to,reply_to_de", "de", ""),
        ("route,route_km", "km", "វានៅឆ្ងាយ។"),
        ("text,text_id", "id", "Kami berjalan ke sana setiap hari."),
    ],
)
def test_the_table_may_show_such_a_code_to_be_a_language(tmp_path, names, target, other):
    result, _ = translated(tmp_path / "a.csv", f"{names}\nWe walk there every day.,{other}\nIt is far.,\n", target)
    assert result.decode().endswith("\nIt is far.,IT IS FAR.\n")


def test_a_blank_column_that_may_be_either_is_named_and_can_be_asked_for(tmp_path):
    _, document = translated(tmp_path / "a.csv", "route,route_km\nGo along the river.,\n", "km")
    assert "'route_km'" in document.warnings[0]
    assert translated(tmp_path / "a.csv", None, "km", columns=["route_km"])[0].endswith(b".,GO ALONG THE RIVER.\n")


def test_a_translation_under_such_a_code_is_not_overwritten(tmp_path):
    table = "text,text_no\nWe walk there every day.,Vi går dit hver eneste dag sammen med barna.\n"
    assert translated(tmp_path / "a.csv", table)[1].chosen_columns == ["text"]
