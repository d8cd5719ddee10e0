import openpyxl
import pytest

from tonle.documents.document import Document
from tonle.errors import BadRequest
from tonle.glossary.uploads import GlossaryRequest
from tonle.memory.files.glossary import read_glossary


def read(path, source=None, target="km", is_guess=True):
    return read_glossary(GlossaryRequest(Document(path, path.name, ""), source, target, is_guess))


@pytest.mark.parametrize(
    ("text", "languages", "entries"),
    [
        ("English,German\nbank,Ufer\n", ("en", "de"), {"bank": "Ufer"}),
        ("No,Khmer,English,Notes\n1,ឆ្មា,cat,a pet\n", ("en", "km"), {"cat": "ឆ្មា"}),
        ("Our terms,\n,\nFrançais,Deutsch\nchat,Katze\n", ("fr", "de"), {"chat": "Katze"}),
        ("English,Khmer,Source\ncat,ឆ្មា,MoEYS\n", ("en", "km"), {"cat": "ឆ្មា"}),
        ("sourceLang,targetLang,source,target\nen,fr_FR,cat,chat\n", ("en", "fr"), {"cat": "chat"}),
        ("cat,Katze,EN,DE\ndog,Hund,EN,DE\nrice,Reis\n", ("en", "de"), {"cat": "Katze", "dog": "Hund", "rice": "Reis"}),
        ("name_en,name_de\ncat,Katze\n", ("en", "de"), {"cat": "Katze"}),
        ("cat,ឆ្មា\nUNICEF,UNICEF\n", (None, "km"), {"cat": "ឆ្មា", "UNICEF": "UNICEF"}),
    ],
)
def test_the_headers_overrule_a_guess(tmp_path, text, languages, entries):
    (tmp_path / "a.csv").write_text(text)
    glossary = read(tmp_path / "a.csv")
    assert ((glossary.source, glossary.target), glossary.entries) == (languages, entries)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"bank,Ufer\ncat,Katze\n", "not in Khmer"),
        ("a.csv", b"English,German,French\nbank,Ufer,rive\n", "It has English, German, French"),
        ("a.csv", b"Term,Translation\nbank,Ufer\n", "not in Khmer"),
        ("a.csv", b"cat,Katze,EN,DE\ndog,chien,EN,FR\n", "from en to de, fr"),
        ("a.xls", b"\xd0\xcf\x11\xe0\0\0", "Save it as .xlsx"),
    ],
)
def test_what_cannot_be_told_is_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BadRequest, match=cause):
        read(tmp_path / name)


def test_a_guess_is_checked_against_the_words_where_the_script_cannot_tell(tmp_path):
    french = (
        "la feuille de calcul, le mot de passe, la boîte de réception, le fichier joint, la mise à jour, "
        "les données personnelles, la barre d'outils, le moteur de recherche, la page d'accueil, le disque dur, "
        "la carte graphique, le système d'exploitation"
    )
    (tmp_path / "a.csv").write_text("".join(f"term {n},{each}\n" for n, each in enumerate(french.split(", "))))
    assert read(tmp_path / "a.csv", target="fr").target == "fr"
    with pytest.raises(BadRequest, match="not in German"):
        read(tmp_path / "a.csv", target="de")


def test_a_workbook_gives_the_terms_of_all_its_sheets_but_not_its_notes(tmp_path):
    book = openpyxl.Workbook()
    sheets = {
        "About": [["Author", "Dara"]],
        "Animals": [["Our terms"], [], ["English", "Khmer"], ["cat", "ឆ្មា", "checked"]],
        "Food": [["Khmer", "English"], ["បាយ", "cooked\nrice"]],
    }
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    glossary = read(tmp_path / "a.xlsx")
    assert glossary.entries == {"cat": "ឆ្មា", "cooked rice": "បាយ"}
    assert [warning[:25] for warning in glossary.warnings] == ["Sheet 'About' was skipped"]
