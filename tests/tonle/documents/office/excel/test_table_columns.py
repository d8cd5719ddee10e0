import io
from zipfile import ZipFile

import pytest
from lxml import etree

from benchmarks.samples._office import package
from benchmarks.samples.xlsx import workbook
from tests.tonle.documents.tables.translating import translated
from tonle.errors import Unreadable

HOUSEHOLDS = [
    ["id", "village", "beneficiary", "status", "comment"],
    [1, "Prek Thom", "Rose Brown", "Not started", "The well is broken."],
    [2, "New Hope", "Grace Young", "In progress", "New Hope"],
]


def cells_in(content, sheet):
    file = ZipFile(io.BytesIO(content))
    strings = ["".join(string.itertext()) for string in etree.fromstring(file.read("xl/sharedStrings.xml"))]
    cells = {}
    for cell in etree.fromstring(file.read(f"xl/worksheets/sheet{sheet}.xml")).iter("{*}c"):
        text = "".join(cell.itertext())
        cells[cell.get("r")] = strings[int(text)] if cell.get("t") == "s" else text
    return cells


@pytest.fixture
def run(tmp_path):
    def run(sheets, **options):
        """The cells that changed in each sheet, and the document."""
        path = tmp_path / "a.xlsx"
        package(path, workbook(sheets))
        result, document = translated(path, **options)
        changes = []
        for number in range(1, len(sheets) + 1):
            before = cells_in(path.read_bytes(), number)
            changes.append({at: text for at, text in cells_in(result, number).items() if text != before.get(at)})
        return *changes, document

    return run


def test_a_table_of_data_keeps_what_csv_keeps(run):
    changed, document = run({"S": HOUSEHOLDS})
    assert changed == {"E2": "THE WELL IS BROKEN.", "E3": "NEW HOPE"}
    assert document.chosen_columns == ["comment"]
    assert "'village', 'beneficiary', 'status'" in document.warnings[0]


def test_titles_notes_and_a_header_for_people_are_translated(run):
    rows = [
        ["Well survey"],
        ["Village", "Status", "Comment"],
        ["Prek Thom", "Done", "It is dry.", "", "Ask Again"],
        [],
        ["Green Hill", "Open", "It leaks."],
        [],
        ["Source: Our Team"],
    ]
    changed, _ = run({"S": rows})
    assert " ".join(changed) == "A1 A2 B2 C2 C3 E3 C5 A7"


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([["Item", "Unit", "Amount"], ["Rent", "Month", 5], ["Office Supplies", "Box", 2]], "A1 B1 C1 A2 B2 A3 B3"),
        ([["id", "item", "amount"], [1, "Rent", 5], ["", "Total", "=SUM(C2:C2)"]], "A1 B1 C1 B2 B3"),
        ([["Name", "Your Answer"], ["Village", ""], ["Age:", ""]], "A1 B1 A2 A3"),
        ([["Task name", "Owner", "Status"], ["Design", "Rose Brown", "Done"]], "A1 B1 C1 A2 C2"),
        ([["Task", "Task owner"], ["Design", "Rose Brown"]], "A1 B1 A2"),
        ([["Id", "Activities", "Status"], [1, "Training", "Done"]], "A1 B1 C1 B2 C2"),
        ([["Name", "Unit", "Price"], ["Jasmine Rice", "Bag", 3]], "A1 B1 C1 A2 B2"),
        ([["Session", "Speaker", "Location"], ["Opening Remarks", "Rose Brown", "Prek Thom"]], "A1 B1 C1 A2"),
        ([["Indicator", "Source", "Target"], ["Wells built", "Field reports"]], "A1 B1 C1 A2 B2"),
        ([["Name", "Paid"], ["Rose Brown", 5], ["Will Smith", 2], ["Total", 7]], "A1 B1 A4"),
    ],
)
def test_a_report_has_its_labels_translated_but_not_its_names(run, rows, expected):
    assert " ".join(run({"S": rows})[0]) == expected


@pytest.mark.parametrize(
    ("asked", "in_both"), [("Status", True), ("d", True), ("4", True), ("One!D", False), ("one!status", False)]
)
def test_columns_are_asked_for_by_name_letter_or_number(run, asked, in_both):
    one, two, _ = run({"One": HOUSEHOLDS, "Two": HOUSEHOLDS}, columns=[asked])
    assert one == {"D2": "NOT STARTED", "D3": "IN PROGRESS"}
    assert two == (one if in_both else {})


def test_an_unknown_column_is_refused(run):
    with pytest.raises(Unreadable, match=r"no column 'remarks'.*'village'"):
        run({"S": HOUSEHOLDS}, columns=["remarks"])


def test_new_columns_go_after_all_that_formulas_refer_to_and_are_filled_next_time(run):
    rows = [*HOUSEHOLDS, [], ["=COUNTA(A2:G2)&E2"]]
    changed, _ = run({"S": rows}, beside=True)
    assert changed == {"H1": "comment_de", "H2": "THE WELL IS BROKEN.", "H3": "NEW HOPE"}
    again = [[*HOUSEHOLDS[0], "", "", "comment_de"], [*HOUSEHOLDS[1], "", "", "Kaputt."], HOUSEHOLDS[2]]
    assert run({"S": again}, beside=True)[0] == run({"S": again})[0] == {"H3": "NEW HOPE"}


def test_a_half_translated_sheet_is_filled_while_another_is_translated(run):
    strings = [["English", "German"], ["Open", "Öffnen"], ["Close"], [], ["Save"]]
    one, two, document = run({"Strings": strings, "Help": [["Close"], ["=COUNTA(Strings!B:B)"]]})
    assert (one, two) == ({"B3": "CLOSE", "B5": "SAVE"}, {"A1": "CLOSE"})
    assert document.chosen_columns == ["Strings!English"]
    assert document.warnings.codes == ["check_file"]


@pytest.mark.parametrize("header", [["English", "German"], ["label", "label_de"], ["Source", "Translation"]])
def test_a_half_translated_list_of_a_forms_labels_keeps_its_source(run, header):
    assert run({"S": [header, ["Village", "Das ist ein Dorf"], ["Age:"]]})[0] == {"B3": "AGE:"}


@pytest.mark.parametrize(
    ("rows", "cell"),
    [
        ([["English", "", "German"], ["Open", "", "Öffnen"], ["Close"]], "C3"),
        ([["German", "", "English"], ["Öffnen", "", "Open"], ["", "", "Close"]], "A3"),
        ([["No", "Description", "", "Qty"], ["", "English", "German"], [1, "Open", "Öffnen", 5], [2, "Close"]], "C4"),
    ],
)
def test_languages_are_paired_across_a_gap_and_below_a_shared_heading(run, rows, cell):
    assert run({"S": rows})[0] == {cell: "CLOSE"}


def test_marks_in_two_languages_are_no_translations(run):
    rows = [["Name", "Subjects", "", "Comment"], ["", "English", "German"], ["Rose Brown", 7, 8], ["Will Smith", 6, 9]]
    assert {"A3", "A4"}.isdisjoint(run({"S": rows})[0])


def test_a_full_table_does_not_say_that_nothing_was_translated_if_another_sheet_was(run):
    *_, document = run({"Strings": [["English", "German"], ["Open", "Öffnen"]], "Help": [["Close"]]})
    assert document.warnings == []


def test_a_sheet_with_no_header_can_have_translations_beside(run):
    changed, document = run({"S": [[1, "The well is dry."], [2, "It leaks."]]}, beside=True)
    assert (changed, document.chosen_columns) == ({"C1": "THE WELL IS DRY.", "C2": "IT LEAKS."}, ["B"])


def test_an_answer_still_matches_its_choice(run):
    bird = "<is><t>Bird</t></is>"
    changed, _ = run({"S": [["question", "A", "B", "answer"], ["Who flies?", bird, "Dog", bird]]}, numbered=True)
    assert changed["B2"] == changed["D2"] == "BIRD1"


def test_the_strings_of_the_2007_beta_are_translated(tmp_path):
    parts = [part._replace(xml=part.xml.replace("si>", "sstItem>")) for part in workbook({"S": [["Good morning"]]})]
    package(tmp_path / "a.xlsx", parts)
    assert cells_in(translated(tmp_path / "a.xlsx")[0], 1) == {"A1": "GOOD MORNING"}


def test_new_cells_get_the_khmer_font_whatever_stands_among_the_fonts(tmp_path):
    parts = [part._replace(xml=part.xml.replace("<font>", "<!-- a --><font>")) for part in workbook({"S": HOUSEHOLDS})]
    package(tmp_path / "a.xlsx", parts)
    result, _ = translated(tmp_path / "a.xlsx", target="km", beside=True)
    assert b"Khmer UI" in ZipFile(io.BytesIO(result)).read("xl/styles.xml")


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (HOUSEHOLDS[1:2] * 2, "E1 E2"),
        ([[1, "Anna", "The well is dry."], [2, "Hope", "It leaks."]], "C1 C2"),
        ([["Rose Brown", "Prek Thom", "Farmer"], ["Will Smith", "Green Hill", "Cook"]], ""),
        ([["Rose Brown", 5], ["Will Smith", 2], ["Grace Young", 2], ["Total", 9]], "A4"),
        ([["Our Wells"], [1, "Prek Thom", "It is dry."], [2, "New Hope", "It leaks."]], "A1 C2 C3"),
        ([["Name:", "Rose Brown"], ["Village:", "Prek Thom"]], "A1 A2"),
        ([["Rent", 5], ["Office Supplies", 2], ["Travel Costs", 2]], "A1 A2 A3"),
        ([["Project Goal", "We build wells."], ["Start Date", "It is not known."]], "A1 B1 A2 B2"),
    ],
)
def test_rows_with_no_header_keep_their_names_but_not_their_labels(run, rows, expected):
    assert " ".join(run({"S": rows})[0]) == expected
