"""An order a row: a code, a description, two numbers, their product, and a formula that reads the code."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from benchmarks.samples._office import LINKS, SCHEMAS, Part, package
from tonle.documents.office.excel.formulas import address

NAMESPACES = f'xmlns="{SCHEMAS}spreadsheetml/2006/main" xmlns:r="{LINKS}"'
MAIN = "xl/workbook.xml"
_STYLES = (
    '<fonts count="1"><font><sz val="11"/><name val="Calibri"/><scheme val="minor"/></font></fonts>'
    '<fills count="1"><fill><patternFill patternType="none"/></fill></fills><borders count="1"><border/></borders>'
    '<cellXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellXfs>'
)
Rows = Sequence[Sequence[str | int]]


def make(path: Path, sentences: list[str]) -> None:
    rows: Rows = [
        [f"P{n % 50}", sentence, n % 9, n % 70, f"=C{n}*D{n}", f'=IF(A{n}="P1",E{n},0)']
        for n, sentence in enumerate(sentences, 1)
    ]
    package(path, workbook({"Orders": rows}))


def workbook(sheets: dict[str, Rows], names: str = "", after: str = "") -> list[Part]:
    """A cell is a number, a text, a formula after "=", or its own XML. `after` follows the first sheet's rows."""
    strings: dict[str, int] = {}

    def cell(place: str, value: str | int) -> str:
        if isinstance(value, int):
            return f'<c r="{place}"><v>{value}</v></c>'
        if value.startswith("="):
            return f'<c r="{place}"><f>{escape(value[1:])}</f></c>'
        if value.startswith(("<f", "<is>")):
            return f'<c r="{place}" t="{"str" if value.startswith("<f") else "inlineStr"}">{value}</c>'
        string = value if value.startswith("<r>") else f"<t>{escape(value)}</t>"
        return f'<c r="{place}" t="s"><v>{strings.setdefault(string, len(strings))}</v></c>'

    listed = "".join(f'<sheet name="{name}" sheetId="{n}" r:id="sheet{n}"/>' for n, name in enumerate(sheets, 1))
    xml = f"<workbook {NAMESPACES}><sheets>{listed}</sheets>{names}</workbook>"
    parts = [Part(MAIN, "spreadsheetml.sheet.main", xml)]
    for number, rows in enumerate(sheets.values(), 1):
        data = "".join(
            f'<row r="{n}">{"".join(cell(address(n, m), value) for m, value in enumerate(row, 1))}</row>'
            for n, row in enumerate(rows, 1)
        )
        xml = f"<worksheet {NAMESPACES}><sheetData>{data}</sheetData>{after * (number == 1)}</worksheet>"
        parts.append(Part(f"xl/worksheets/sheet{number}.xml", "spreadsheetml.worksheet", xml, MAIN, "worksheet"))
    shared = f"<sst {NAMESPACES}>{''.join(f'<si>{string}</si>' for string in strings)}</sst>"
    others = {"sharedStrings": shared, "styles": f"<styleSheet {NAMESPACES}>{_STYLES}</styleSheet>"}
    return parts + [Part(f"xl/{kind}.xml", f"spreadsheetml.{kind}", xml, MAIN, kind) for kind, xml in others.items()]
