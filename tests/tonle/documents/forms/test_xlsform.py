"""A form gets the target language, and pyxform makes the same form of it as before."""

import csv
import io
import re

import openpyxl
import pytest
from lxml import etree
from pyxform.xls2xform import convert

from tests.tonle.documents.rewriting import shout
from tonle.documents.document import Document
from tonle.documents.formats import recognize, rewrite
from tonle.documents.forms.language_names import stands_for
from tonle.errors import Unreadable
from tonle.text.units.passes import recording, replaying

KHMER = "Khmer (km)"
ENGLISH = "English (en)"


def table(text):
    return [[cell.strip() or None for cell in line.split("|")] for line in text.strip().splitlines()]


def save(path, sheets):
    sheets = {name: table(rows) if isinstance(rows, str) else rows for name, rows in sheets.items()}
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            for name, rows in sheets.items():
                csv.writer(file).writerows([[name], *(["", *row] for row in rows)])
        return
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


def translate_file(path, change=shout, target="km", **options):
    """The result's path, and the warnings."""
    units = []
    first = Document(path, path.name, target, collecting=True, **options)
    rewrite(first, io.BytesIO(), recording(lambda unit, where: units.append(unit)))
    second = Document(path, path.name, target, **options)
    result = path.with_stem("after")
    with result.open("wb") as out:
        rewrite(second, out, replaying(map(change, units)))
    return result, second.warnings


class Form:
    """A form that was translated, as pyxform sees it."""

    def __init__(self, path, sheets, **options):
        save(path, sheets)
        self.path, self.warnings = translate_file(path, **options)
        before, after = convert(str(path)), convert(str(self.path))
        self.new_warnings = [warning for warning in after.warnings if warning not in before.warnings]
        self.root = etree.fromstring(after.xform.encode())
        self.languages = [translation.get("lang") for translation in self.root.iter("{*}translation")]
        assert logic(self.root) == logic(etree.fromstring(before.xform.encode()))

    def texts(self, language):
        values = self.root.iterfind(f".//{{*}}translation[@lang='{language}']/{{*}}text/{{*}}value")
        return {"".join(value.itertext()).strip() for value in values}

    def header(self, sheet="survey"):
        return list(next(openpyxl.load_workbook(self.path)[sheet].values))


def logic(root):
    return [{name: value for name, value in bind.items() if "Msg" not in name} for bind in root.iter("{*}bind")]


@pytest.fixture
def xlsx(tmp_path):
    return tmp_path / "form.xlsx"


@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
@pytest.mark.parametrize("language", ["", f"::{ENGLISH}"])
def test_every_text_and_picture_is_in_both_languages(tmp_path, suffix, language):
    survey = """
    type          | name | label@ | hint@ | guidance_hint@ | constraint_message@ | required_message@ | image@
    integer       | age  | Age    | Years | Ask twice      | Too old             | Needed            | a.png
    select_one yn | well | Well?  |       |                |                     |                   |"""
    choices = "list_name | name | label@ \n yn | yes | Yes \n yn | two | 2"
    sheets = {"Survey": survey.replace("@", language), "CHOICES": choices.replace("@", language)}
    form = Form(tmp_path / f"form{suffix}", sheets)
    source = {"Age", "Years", "Ask twice", "Too old", "Needed", "Well?", "Yes", "2"}
    assert form.languages == [ENGLISH if language else "default", KHMER]
    assert form.texts(form.languages[0]) == source | {"jr://images/a.png"}
    assert form.texts(KHMER) == {text.upper() for text in source} | {"jr://images/a.png"}
    assert not form.new_warnings


@pytest.mark.parametrize("name", [KHMER, "khmer", "km", "ខ្មែរ", "Khmer (kh)", "Cambodian"])
def test_a_begun_translation_is_kept_and_filled(xlsx, name):
    survey = f"type | name | label::English | Label :: {name} | hint::English \n text | a | Name | ឈ្មោះ | Full"
    form = Form(xlsx, {"survey": survey + "\n text | b | Village"})
    assert form.languages == ["English", name]
    assert form.texts(name) == {"ឈ្មោះ", "FULL", "VILLAGE"}


@pytest.mark.parametrize(
    ("name", "code", "expected"),
    [("Francais", "fr", True), ("Anglais", "en", True), ("Northern Khmer (kxm)", "km", False), ("Thai", "km", False)],
)
def test_a_language_is_known_by_its_name(name, code, expected):
    assert stands_for(name, code) == expected


@pytest.mark.parametrize(
    ("options", "expected"), [({}, "NAME"), ({"source": "fr"}, "NOM"), ({"columns": ["label :: français (fr)"]}, "NOM")]
)
def test_the_source_is_the_stated_language_or_else_english(xlsx, options, expected):
    survey = "type | name | label::Français (fr) | label::English (en) \n text | a | Nom | Name"
    assert Form(xlsx, {"survey": survey}, **options).texts(KHMER) == {expected}


def test_text_that_all_languages_shared_stays_in_each(xlsx):
    survey = "type | name | label::English (en) | label::French (fr) | hint \n text | a | Name | Nom | In full"
    form = Form(xlsx, {"survey": survey})
    assert form.languages == [ENGLISH, "French (fr)", KHMER]
    assert form.texts(ENGLISH) == {"Name", "In full"}
    assert form.texts("French (fr)") == {"Nom", "In full"}
    assert form.texts(KHMER) == {"NAME", "IN FULL"}


def test_columns_with_no_language_are_in_the_default_one(xlsx):
    sheets = {"survey": "type | name | label \n text | a | ឈ្មោះ", "settings": f"default_language \n {KHMER}"}
    assert Form(xlsx, sheets, target="en").languages == [KHMER, ENGLISH]
    assert "Nothing was translated" in Form(xlsx, sheets).warnings[0]


def test_new_headers_follow_the_spelling_of_the_old(xlsx):
    survey = "type | name | caption | bind:jr:constraintMsg | media:image \n text | a | Name | Wrong | a.png"
    form = Form(xlsx, {"Sheet1": survey})
    assert form.header("Sheet1")[5:] == [f"caption:{KHMER}", f"bind:jr:constraintMsg:{KHMER}", f"media:image:{KHMER}"]
    assert form.texts(KHMER) == {"NAME", "WRONG", "jr://images/a.png"}


def test_expressions_and_markup_survive_whatever_the_model_writes(xlsx):
    def careless(unit):
        return [f"l'{part.strip()}${{x" if isinstance(part, str) else part for part in unit]

    label = "## Is ${a} in instance('c')/root/item[name = ${a}]/size now <span style=\"color:red\">ok</span>"
    survey = [["type", "name", "label"], ["select_one c", "a", "Crop"], ["note", "b", label]]
    form = Form(
        xlsx, {"survey": survey, "choices": "list_name | name | label | size \n c | r | Rice | 1"}, change=careless
    )
    english, khmer = (
        [output.get("value") for output in each.iter("{*}output")] for each in form.root.iter("{*}translation")
    )
    assert len(english) == 2
    assert khmer == english
    assert any(re.match('## l.*<span style="color:red">l', text) for text in form.texts(KHMER))


def test_labels_that_logic_reads_are_not_changed(xlsx):
    survey = """
    type             | name | label | appearance    | calculation
    select_one files | a    | Town  | search('a')   |
    select_one crops | b    | Crop  |               |
    calculate        | c    |       |               | instance('crops')/root/item[name = ${b}]/label"""
    choices = "list_name | name | label \n files | key | town_name \n files | 0 | None \n crops | r | Rice"
    form = Form(xlsx, {"survey": survey, "choices": choices})
    assert form.texts(KHMER) == {"TOWN", "CROP", "town_name", "NONE"}
    assert form.root.findtext(".//{*}instance[@id='crops']//{*}label") == "Rice"
    assert any("logic reads their `label`: crops" in warning for warning in form.warnings)


def test_a_label_that_is_no_text_keeps_its_type(xlsx):
    choices = [["list_name", "name", "label"], ["c", "t", True], ["c", "f", 0.1]]
    form = Form(xlsx, {"survey": "type | name | label \n select_one c or_other | a | Pick", "choices": choices})
    assert {"TRUE", "0.1"} < form.texts(KHMER)
    assert "or_other" in form.warnings[0]


def test_external_choices_get_a_column_too(xlsx):
    survey = "type | name | label | choice_filter \n select_one_external t | a | Town | zone = 1"
    form = Form(xlsx, {"survey": survey, "external_choices": "list_name | name | label | zone \n t | k | Old town | 1"})
    assert '"1","OLD TOWN"' in convert(str(form.path)).itemsets


@pytest.mark.parametrize(("encoding", "delimiter", "ending"), [("utf-8", ",", "\n"), ("utf-16", ";", "\r\n")])
def test_a_lone_survey_in_csv_changes_only_by_its_new_column(tmp_path, encoding, delimiter, ending):
    path = tmp_path / "form.csv"
    path.write_bytes(
        'type,name,label\n"text",a,Say "a"\nend group,,'.replace(",", delimiter).replace("\n", ending).encode(encoding)
    )
    result, _ = translate_file(path, beside=True)
    expected = f'type,name,label,label::{KHMER}\n"text",a,Say "a","SAY ""A"""\nend group,,,'
    assert result.read_bytes().decode("utf-8-sig") == expected.replace(",", delimiter).replace("\n", ending)


@pytest.mark.parametrize(
    ("options", "remedy"), [({"columns": ["type"]}, "one of these: label::English"), ({"source": "de"}, "only in")]
)
def test_an_option_that_does_not_fit_the_form_is_refused(xlsx, options, remedy):
    save(xlsx, {"survey": "type | name | label::English | label::French \n text | a | Name | Nom"})
    with pytest.raises(Unreadable, match=remedy):
        translate_file(xlsx, **options)


@pytest.mark.parametrize("name", ["data.xlsx", "data.csv"])
def test_a_table_with_like_headers_is_no_form(tmp_path, name):
    save(tmp_path / name, {"survey": "type | name | label \n fruit | Mango | Sweet and ripe"})
    assert not recognize(Document(tmp_path / name, name, "km")).module.startswith("forms")


def test_choices_with_no_language_count_for_the_default_one(xlsx):
    survey = "type | name | label::fr | label::en \n select_one c | a | Culture | Crop"
    choices = "list_name | name | label | label::fr \n c | r | Rice | Riz \n c | b | Beans | Haricots"
    form = Form(xlsx, {"survey": survey, "choices": choices, "settings": "default_language \n en"})
    assert form.texts("km") == {"CROP", "RICE", "BEANS"}


@pytest.mark.parametrize(("language", "default"), [(KHMER, ""), (ENGLISH, "English")])
def test_a_hint_with_no_language_brings_no_language_of_dashes(xlsx, language, default):
    survey = f"type | name | label::{language} | hint \n text | a | Name | In full"
    form = Form(xlsx, {"survey": survey, "settings": f"form_id | default_language \n a | {default}"})
    assert set(form.languages) == {language, KHMER}


@pytest.mark.parametrize(
    ("font", "expected"), [("Limon S1", ("អាយុ ${a}", "Age ${a}")), ("Truth11", ("Gayu ${a}", None))]
)
def test_a_label_in_a_legacy_font_is_not_taken_for_english(xlsx, font, expected):
    save(xlsx, {"survey": f"type | name | label::{KHMER} \n text | a | ឈ្មោះ \n text | b | Gayu ${{a}}"})
    book = openpyxl.load_workbook(xlsx)
    book.active["C3"].font = openpyxl.styles.Font(name=font)
    book.save(xlsx)

    def english(unit):
        return [part.replace("អាយុ", "Age") if isinstance(part, str) else part for part in unit]

    result, warnings = translate_file(xlsx, english, "en")
    assert list(openpyxl.load_workbook(result).active.values)[2][2:] == expected
    assert font.split()[0] in warnings[0]


def test_a_survey_is_found_after_a_long_list_of_choices(tmp_path):
    choices = [["list_name", "name", "label"], *(["c", f"c{number}", "Village " * 20] for number in range(500))]
    save(tmp_path / "a.csv", {"choices": choices, "survey": "type | name | label \n select_one c | a | Where"})
    assert recognize(Document(tmp_path / "a.csv", "a.csv", "km")).module == "forms.csv"
