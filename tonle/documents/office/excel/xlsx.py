"""Excel workbooks. Every formula must give the value that it gave, so text that anything reads is left as it is."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import BinaryIO

from lxml import etree

from tonle.documents.document import Document
from tonle.documents.io.archive import Archive, open_archive, unreadable
from tonle.documents.io.elements import Element, child, name_of
from tonle.documents.office.drawing import DRAWING_TYPES, translate_chart_labels, translate_shapes
from tonle.documents.office.embedded import warn_of_embedded_parts
from tonle.documents.office.excel.cell_fonts import CellFonts
from tonle.documents.office.excel.cells import FORMULA, NOT_CHOSEN, CellTranslator, Sheet, cells_of, translate_table
from tonle.documents.office.excel.dependencies import CellDependencies, SheetTable
from tonle.documents.office.excel.formulas import COLUMNS, area_of
from tonle.documents.office.excel.long_parts import LongPart
from tonle.documents.office.excel.new_cells import shared_texts, write_cells
from tonle.documents.office.excel.strings import (
    length_of_codes,
    translate_page_header,
    translate_stored,
    translate_string,
    translate_threaded_comment,
)
from tonle.documents.office.excel.table_columns import TableColumns
from tonle.documents.office.fonts import office_language
from tonle.documents.office.legacy.excel import ExcelLegacyText
from tonle.documents.office.legacy.excel_headers import is_unreadable
from tonle.documents.office.relationships import Relationships, main_part
from tonle.errors import TonleError
from tonle.text.units.unit import Translate, Unit, text_of
from tonle.warning_list import WarningList

# Content types, which end like "spreadsheetml.sheet.main+xml" or "ms-excel.threadedcomments+xml".
_MAIN_TYPE = re.compile(r"(spreadsheetml|ms-excel)\.[\w.]+\.main\+xml")
_COMMENTS_OR_DRAWING_TYPE = re.compile(rf"[.](threaded)?comments\+xml|{DRAWING_TYPES}")
# Excel's limits, in characters. It calls a file damaged if a text is longer.
_LONGEST_CELL = 32767
_LONGEST_HEADER = 255  # of a table's column or of a page
_LONGEST_MESSAGES = {"promptTitle": 32, "prompt": 255, "errorTitle": 32, "error": 255, "tooltip": 255}
_MOST_SKIPPED = 26  # empty columns before new ones. A judgement: further off, nobody would find them
_MOST_EXAMPLES = 5  # a judgement: enough cells to show the user where to look
# A judgement: well under a document's limit, so that there is always room for the report about kept cells.
_MOST_TOO_LONG_WARNINGS = 20


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_archive(document) as archive:
        try:
            _Workbook(archive, translate).rewrite(out)
        except TonleError:
            raise
        except (ValueError, IndexError) as error:
            raise unreadable(document, "the number of a row, string or style in it is wrong") from error


class _Workbook:
    def __init__(self, archive: Archive, translate: Translate) -> None:
        self._archive = archive
        self._document = archive.document
        self._translate = translate
        self._language = office_language(archive.document.target)
        self._types = archive.content_types()
        main = main_part(self._types, _MAIN_TYPE)
        if not main:
            raise unreadable(self._document, "it is not an Excel workbook")
        self._main = main
        self._root = archive.parse(main)
        self._fonts = CellFonts(archive, self._first_part("styles"))
        self._legacy_text = ExcelLegacyText(archive, main, self._fonts)

        relationships = Relationships(archive)
        listed = relationships.listed(main, self._root, "{*}sheets/{*}sheet")
        self._sheets = [Sheet(entry.get("name", ""), part) for part, entry in listed.items()]
        self._owners: dict[str, Sheet] = {}  # the sheet that a table, a drawing or the like belongs to
        for sheet in self._sheets:
            for part in relationships.of(sheet.part).values():
                self._owners[part] = sheet

        self._columns = TableColumns(self._document, self._sheets)
        self._parts_with_labels: set[str] = set()  # sheets with text outside their cells
        self._too_long = WarningList(
            limit=_MOST_TOO_LONG_WARNINGS,
            summary="More texts were left, as their translations are longer than Excel allows: {count}.",
        )

    def rewrite(self, out: BinaryIO) -> None:
        dependencies = self._find_kept_cells()
        self._legacy_text.read_cells(self._sheets)
        self._columns.choose()
        self._columns.translate(self._translate_within(_LONGEST_CELL))
        self._check_new_cells(dependencies)
        self._translate_tables()
        wordless_strings = self._translate_cells()
        self._fonts.save()
        self._archive.rewrite(out, self._replacement)
        warn_of_embedded_parts(self._archive, self._types)
        for warning in self._too_long:
            self._document.warn(warning)
        self._report_kept_cells(wordless_strings)

    def _find_kept_cells(self) -> CellDependencies:
        """Read the whole workbook, to find each sheet's text cells and those of them that something reads."""
        archive = self._archive
        tables = [SheetTable(self._owner_name(part).lower(), archive.parse(part)) for part in self._parts("table")]
        dependencies = CellDependencies(self._root, tables)
        for part in self._parts("pivotTable", "pivotCacheDefinition"):
            dependencies.read_pivot(self._owner_name(part).lower(), archive.parse(part))
        for part, (_, table) in zip(self._parts("table"), tables, strict=True):
            if part in self._owners and table.get("headerRowCount") != "0":
                area = area_of(table.get("ref", ""))
                self._owners[part].table_corners.add((area.top, area.left))
        shared = shared_texts(archive, self._first_part("sharedStrings"))
        for sheet in self._sheets:
            self._read_sheet(sheet, shared, dependencies)
        for sheet in self._sheets:
            sheet.kept = dict(dependencies.kept(sheet.name.lower(), sheet.texts))
            # New columns go after any empty ones that formulas refer to.
            edges = dependencies.right_edges(sheet.name.lower())
            near_edges = [edge for edge in edges if edge <= sheet.last_column + _MOST_SKIPPED]
            sheet.last_column = max([sheet.last_column, *near_edges])
        return dependencies

    def _read_sheet(self, sheet: Sheet, shared: Mapping[int, str], dependencies: CellDependencies) -> None:
        name = sheet.name.lower()
        rows = LongPart(self._archive, sheet.part, "row")
        for position, cell in cells_of(rows):
            formula = child(cell, "f")
            if formula is None:
                sheet.note_value(position, cell, shared)
            else:
                sheet.note(position, FORMULA)
                dependencies.read_cell(name, position, formula)
        dependencies.read_rules(name, rows.root)
        merged = [area_of(cells.get("ref", "A1")).right for cells in rows.root.iter("{*}mergeCell")]
        sheet.last_column = max([0, *map(max, sheet.rows.values()), *(right for right in merged if right < COLUMNS)])
        has_page_headers = child(rows.root, "headerFooter") is not None
        if not self._columns.exclusive and (has_page_headers or _messages(rows.root)):
            self._parts_with_labels.add(sheet.part)

    def _check_new_cells(self, dependencies: CellDependencies) -> None:
        """Say which of the cells that get text were blank for a formula, and have Excel compute it again."""
        places: list[str] = []
        for sheet in self._sheets:
            cells = [(row, column) for row, texts in sheet.new_texts.items() for column in texts]
            if blanks := [(row, column) for row, column in cells if column not in sheet.rows[row]]:
                places += map(sheet.where, dependencies.used(sheet.name.lower(), blanks))
        if not places:
            return
        self._document.warn(
            f"Formulas refer to cells that were blank and now hold translations: {len(places)} "
            f"({', '.join(places[:_MOST_EXAMPLES])}). One that counts or looks up those cells gives a new value.",
            "check_file",
        )
        for settings in self._root.iterfind("{*}calcPr"):
            settings.set("fullCalcOnLoad", "1")
            self._archive.substitute(self._main, etree.tostring(self._root, encoding="UTF-8", xml_declaration=True))

    def _translate_tables(self) -> None:
        translate = self._translate_within(_LONGEST_HEADER)
        for part in self._parts("table"):
            sheet = self._owners.get(part)
            if sheet and (table := self._archive.edited(part, partial(translate_table, sheet, translate=translate))):
                self._archive.substitute(part, table)

    def _translate_cells(self) -> set[int]:
        """Translate the shared strings and the sheets, and give the indexes of kept strings that have no words."""
        cells = CellTranslator(self._language.font, self._fonts, self._translate_within(_LONGEST_CELL))

        if strings_part := self._first_part("sharedStrings"):
            strings = LongPart(self._archive, strings_part, "si", writing=not self._document.collecting)
            if cells.translate_shared(strings, self._sheets):
                self._archive.substitute(strings_part, strings.content())
        for sheet in self._sheets:
            if cells.needs_editing(sheet) or sheet.part in self._parts_with_labels:
                self._edit_sheet(sheet, cells)
            if sheet.new_texts and not self._document.collecting:
                self._write_new_cells(sheet)
        return cells.wordless_strings

    def _edit_sheet(self, sheet: Sheet, cells: CellTranslator) -> None:
        rows = LongPart(self._archive, sheet.part, "row", writing=not self._document.collecting)
        cells_changed = False
        for position, cell in cells_of(rows):
            if position in sheet.texts and cells.edit(sheet, position, cell):
                cells_changed = True
        labels_changed = sheet.part in self._parts_with_labels and self._translate_labels(sheet, rows.root)
        if cells_changed or labels_changed:
            self._archive.substitute(sheet.part, rows.content())

    def _write_new_cells(self, sheet: Sheet) -> None:
        models = {added: column for column, added in sheet.added_columns.items()}
        content = write_cells(self._archive, sheet.part, sheet.new_texts, models, self._fonts.restyle)
        self._archive.substitute(sheet.part, content)

    def _translate_labels(self, sheet: Sheet, root: Element) -> bool:
        """Translate a sheet's headers, footers and messages. True if any changed."""
        before = etree.tostring(root)
        for header in _page_headers(root):
            translate = self._translate_within(_LONGEST_HEADER - length_of_codes(header))
            translate_page_header(header, translate, f"{sheet.name}, a header or footer")
        for element, attribute in _messages(root):
            translate = self._translate_within(_LONGEST_MESSAGES[attribute])
            if text := translate_stored(element.get(attribute), translate, f"{sheet.name}, a message"):
                element.set(attribute, text)
        return etree.tostring(root) != before

    def _replacement(self, part: str) -> bytes | None:
        if not self._columns.exclusive and _COMMENTS_OR_DRAWING_TYPE.search(self._types[part]):
            translate_part = self._legacy_text.around(partial(self._translate_comments_or_drawing, part))
            return self._archive.edited(part, translate_part)
        return None

    def _translate_comments_or_drawing(self, part: str, root: Element) -> None:
        owner = self._owner_name(part)
        translate = self._translate_within(_LONGEST_CELL)
        authors = {author.text or "" for author in root.iterfind("{*}authors/{*}author")}
        for note in list(root.iter("{*}comment")):
            string = child(note, "text")
            if string is not None:
                translate_string(string, self._language.font, translate, f"{owner}!{note.get('ref')}, a note", authors)
        for comment in root.iter("{*}threadedComment"):
            translate_threaded_comment(comment, translate, f"{owner}!{comment.get('ref')}, a comment")
        translate_shapes(root, self._language, translate, owner)
        translate_chart_labels(root, translate, owner)

    def _translate_within(self, limit: int) -> Translate:
        """A `translate` that leaves a unit as it is, with a warning, if its translation is longer than `limit`."""

        def translate(unit: Unit, where: str) -> Unit:
            translation = self._translate(unit, where)
            if translation == unit or len(text_of(translation)) <= limit:
                return translation
            warning = f"{where} was left, as Excel allows only {limit} characters there. Shorten it."
            if warning not in self._too_long:  # a sheet's messages all have the same `where`
                self._too_long.add(warning)
            return unit

        return translate

    def _report_kept_cells(self, wordless_strings: set[int]) -> None:
        """Give one warning for each reason that cells were kept for."""
        cells_by_reason = defaultdict(list)
        for sheet in self._sheets:
            for position, reason in sheet.kept.items():
                if reason != NOT_CHOSEN and sheet.texts[position] not in wordless_strings:
                    cells_by_reason[reason].append((sheet, position))
        for reason, cells in cells_by_reason.items():
            examples = [sheet.where(position) for sheet, position in cells[:_MOST_EXAMPLES]]
            if len(cells) > _MOST_EXAMPLES:
                examples.append("…")
            self._document.warn(
                f"Text cells left as they were, because {reason}: {len(cells)} ({', '.join(examples)}). "
                "To have them translated, paste their values into a new workbook and send that."
            )

    def _parts(self, *kinds: str) -> list[str]:
        """The parts of these kinds. The kind "table" has the content type that ends in ".table+xml"."""
        return [part for part, content_type in self._types.items() if _kind_of(content_type) in kinds]

    def _first_part(self, kind: str) -> str | None:
        return next(iter(self._parts(kind)), None)

    def _owner_name(self, part: str) -> str:
        """The name of the sheet that a part belongs to, or else its own."""
        return self._owners[part].name if part in self._owners else PurePosixPath(part).stem


def _kind_of(content_type: str) -> str:
    return content_type.removesuffix("+xml").rpartition(".")[2]


def _page_headers(sheet: Element) -> list[Element]:
    """A sheet's headers and footers."""
    return [header for header in sheet.iterfind("{*}headerFooter/{*}*") if not is_unreadable(header)]


def _messages(sheet: Element) -> list[tuple[Element, str]]:
    """The messages of a sheet's validation rules and links, each as an element and its attribute."""
    messages = []
    for section in sheet:
        if name_of(section) == "sheetData":  # translating its cells changes what it holds
            continue
        for element in section.iter("{*}dataValidation", "{*}hyperlink"):
            messages += [(element, attribute) for attribute in _LONGEST_MESSAGES if element.get(attribute)]
    return messages
