"""Which cells of a workbook must keep their wording, because something reads it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tonle.documents.io.elements import Element, name_of
from tonle.documents.office.excel.formulas import (
    COLUMNS,
    NOT_COPIED,
    ROWS,
    WHOLE_SHEET,
    Area,
    CellPosition,
    CopyOffsets,
    FormulaReference,
    area_of,
    column_names,
    references,
)

# The reasons for keeping cells, as the user reads them after "because".
_FORMULA = "formulas read them"
_INDIRECT = "INDIRECT may read any cell"
_TABLE = "formulas or queries use their table"
_CONDITIONAL_FORMAT = "conditional formats use them"
_VALIDATION = "validation rules use them"
_FILTER = "filters use them"
_PIVOT = "pivot tables use them"

_COPIED_ANYWHERE = CopyOffsets(-ROWS, -COLUMNS, ROWS, COLUMNS)
# Conditional formats that ignore the wording of the cell that they colour, unless a formula of theirs reads it.
_RULES_IGNORING_WORDING = {"expression", "colorScale", "dataBar", "iconSet", "top10", "aboveAverage"}
_NUMBER = re.compile(r"[-\d.]+")


class SheetTable(NamedTuple):
    """One of Excel's tables: a named area with named columns."""

    sheet: str
    root: Element


class CellDependencies:
    """Is given all that can read a cell, and then says which cells are kept.

    Sheets, defined names and tables go by their names in lower case.
    """

    def __init__(self, workbook: Element, tables: list[SheetTable]) -> None:
        self._sheets = [sheet.get("name", "").lower() for sheet in workbook.iterfind("{*}sheets/{*}sheet")]
        # For each sheet, the areas that are kept and why. None is every sheet.
        self._kept_areas: dict[str | None, dict[Area, str]] = defaultdict(dict)
        # Likewise, the areas that formulas refer to, even if only to count or add up what is there.
        self._used_areas: dict[str | None, dict[Area, str]] = defaultdict(dict)
        self._tables = {table.root.get("displayName", "").lower(): table for table in tables}
        self._tables_until_indirect = list(tables)  # emptied by the first INDIRECT, which may name any of them
        self._definitions: dict[str, list[str]] = defaultdict(list)  # each sheet may define a name in its own way
        self._followed: set[tuple[str, str, bool, bool]] = set()  # uses of names, which may go in a circle
        for name in workbook.iterfind("{*}definedNames/{*}definedName"):
            self._definitions[name.get("name", "").lower()].append(name.text or "")
        for table in tables:
            self.read_rules(table.sheet, table.root)
            is_filled_by_query = table.root.get("tableType", "worksheet") != "worksheet"
            if is_filled_by_query:
                self._keep_headers(table)

    def read_cell(self, sheet: str, position: CellPosition, formula: Element) -> None:
        """Take note of a cell's formula."""
        filled_cells = formula.get("ref")
        copied = NOT_COPIED
        if filled_cells and formula.get("t") != "shared":  # an array's results
            self._keep(sheet, area_of(filled_cells), _FORMULA)
        elif filled_cells and formula.text:
            copied = _copy_offsets(position, area_of(filled_cells))
        if formula.text:
            self._read_formula(sheet, formula.text, _FORMULA, copied)

    def read_rules(self, sheet: str, root: Element) -> None:
        """Take note of the conditional formats, validation rules and filters of a sheet or a table."""
        for rule in root.iter("{*}conditionalFormatting", "{*}dataValidation"):
            self._read_rule(sheet, rule)
        for auto_filter in root.iter("{*}autoFilter"):
            self._read_filter(sheet, auto_filter)

    def read_pivot(self, sheet: str, root: Element) -> None:
        """Take note of the cells that a pivot table fills, or that its cache is made from."""
        for element in root.iter("{*}location", "{*}worksheetSource", "{*}rangeSet"):
            cells_or_name = element.get("ref") or element.get("name", "")
            self._read_formula(element.get("sheet", sheet).lower(), cells_or_name, _PIVOT, NOT_COPIED)

    def kept(self, sheet: str, cells: Iterable[CellPosition]) -> Iterator[tuple[CellPosition, str]]:
        """Those of the cells that keep their wording, each with the reason."""
        return self._covered([*self._kept_areas[sheet].items(), *self._kept_areas[None].items()], cells)

    def used(self, sheet: str, cells: Iterable[CellPosition]) -> list[CellPosition]:
        """Those of the cells that a formula refers to, so that it may give another value once they are filled."""
        areas = [*self._used_areas[sheet].items(), *self._used_areas[None].items()]
        return [position for position, _ in self._covered(areas, cells)]

    def right_edges(self, sheet: str) -> list[int]:
        """The last column of each area of a sheet that a formula refers to."""
        return [area.right for area in self._used_areas[sheet]]

    @staticmethod
    def _covered(areas: list[tuple[Area, str]], cells: Iterable[CellPosition]) -> Iterator[tuple[CellPosition, str]]:
        """Those of the cells that are in an area, each with that area's reason.

        It goes down the sheet once, and counts for each reason how many areas cover each column of the current row.
        """
        if not areas:
            return
        reasons = sorted({reason for _, reason in areas})
        cover = {reason: np.zeros(COLUMNS + 1, np.int32) for reason in reasons}
        changes = []  # a row, what the count changes by there, and the area and its reason
        for area, reason in areas:
            changes.append((area.top, 1, area, reason))
            changes.append((area.bottom + 1, -1, area, reason))
        changes.sort(key=lambda change: change[0], reverse=True)

        for row, column in sorted(cells):
            while changes:
                change_row, step, area, reason = changes[-1]
                if change_row > row:
                    break
                cover[reason][area.left : area.right + 1] += step
                changes.pop()
            for reason in reasons:
                if cover[reason][min(column, COLUMNS)]:
                    yield (row, column), reason
                    break

    def _read_rule(self, sheet: str, rule: Element) -> None:
        reason = _VALIDATION if name_of(rule) == "dataValidation" else _CONDITIONAL_FORMAT
        cells = rule.get("sqref") or rule.findtext("{*}sqref") or ""  # such as "C3:C9 A5"
        areas = [area_of(area) for area in cells.split()]

        # The formulas are written for the first cell. Programs take that to be the corner of the first area, or the
        # corner of them all, so allow for both.
        bounds = area_of(cells)
        first_area = areas[0] if areas else bounds
        from_first = _copy_offsets((first_area.top, first_area.left), bounds)
        from_bounds = _copy_offsets((bounds.top, bounds.left), bounds)
        copied = CopyOffsets(from_first.top, from_first.left, from_bounds.bottom, from_bounds.right)
        for formula in rule.iter("{*}formula", "{*}formula1", "{*}formula2", "{*}f"):
            self._read_formula(sheet, formula.text or "", reason, copied)

        validates_text = rule.get("type") in ("list", "textLength")
        if validates_text or any(map(_reads_own_text, rule.iterfind("{*}cfRule"))):
            for area in areas:
                self._keep(sheet, area, reason)

    def _read_filter(self, sheet: str, auto_filter: Element) -> None:
        area = area_of(auto_filter.get("ref", ""))
        for filter_column in auto_filter.iterfind("{*}filterColumn[@colId]"):
            has_criteria = len(filter_column) > 0
            if has_criteria:
                column = area.left + int(filter_column.get("colId", ""))
                below_header = Area(area.top + 1, column, area.bottom, column)
                self._keep(sheet, below_header, _FILTER)

    def _read_formula(self, sheet: str, formula: str, reason: str, copied: CopyOffsets) -> None:
        """Keep what a formula reads, itself or through defined names."""
        # Each has its sheet (None for a defined name, which any sheet may use), and whether its wording matters.
        pending: list[tuple[str | None, str, CopyOffsets, bool]] = [(sheet, formula, copied, True)]
        while pending:
            own_sheet, formula, copied, reads_text = pending.pop()
            found = list(references(formula, reads_text))
            has_offset = any(reference.name == "OFFSET" for reference in found)  # which may reach the whole sheet
            for reference in found:
                if reference.cells:
                    area = WHOLE_SHEET if has_offset else area_of(reference.cells, copied)
                    sheets = self._sheets_in(reference.sheets) if reference.sheets else [own_sheet]
                    for read_sheet in sheets:
                        if reference.reads_text:
                            self._keep(read_sheet, area, reason)
                        if reason == _FORMULA and area.top <= area.bottom:
                            self._used_areas[read_sheet][area] = reason
                elif reference.name == "INDIRECT":
                    self._keep(None, WHOLE_SHEET, _INDIRECT)
                else:
                    for definition in self._follow_name(reference, has_offset, reason):
                        pending.append((None, definition, _COPIED_ANYWHERE, reference.reads_text))
            if "INDIRECT(" in formula.upper():  # even if only summed, it may spell out a table's column
                while self._tables_until_indirect:
                    self._keep_headers(self._tables_until_indirect.pop())

    def _follow_name(self, reference: FormulaReference, has_offset: bool, reason: str) -> list[str]:
        """Keep what is read of the table of this name, and give the formulas that define the name. Once for a use."""
        name = (reference.name or "").lower()
        if name not in self._tables and name not in self._definitions:
            return []
        use = (name, reference.columns, reference.reads_text, has_offset)
        if use in self._followed:
            return []
        self._followed.add(use)

        if name in self._tables:
            table = self._tables[name]
            self._keep_headers(table)
            self._used_areas[table.sheet][_area_of_columns(table.root, reference.columns)] = reason
            if reference.reads_text:
                self._keep(table.sheet, _area_of_columns(table.root, reference.columns), reason)
            if has_offset:
                self._keep(table.sheet, WHOLE_SHEET, reason)
        definitions = self._definitions.get(name, [])
        return [f"OFFSET({definition})" for definition in definitions] if has_offset else definitions

    def _sheets_in(self, sheets: str) -> list[str]:
        """The sheet "First", or all the sheets of "First:Last"."""
        ends = sheets.lower().split(":")
        if len(ends) == 1 or not set(ends) <= set(self._sheets):
            return ends[-1:]
        indexes = [self._sheets.index(end) for end in ends]
        return self._sheets[min(indexes) : max(indexes) + 1]

    def _keep_headers(self, table: SheetTable) -> None:
        if table.root.get("headerRowCount") != "0":
            area = area_of(table.root.get("ref", ""))
            self._keep(table.sheet, area._replace(bottom=area.top), _TABLE)

    def _keep(self, sheet: str | None, area: Area, reason: str) -> None:
        if area.top <= area.bottom:
            self._kept_areas[sheet].setdefault(area, reason)


def _area_of_columns(table: Element, columns: str) -> Area:
    """A table's cells from the first named column to the last. The whole table if none is named or one is unknown."""
    area = area_of(table.get("ref", ""))
    names = column_names(columns)
    numbered = enumerate(table.iterfind("{*}tableColumns/{*}tableColumn"), area.left)
    numbers = [number for number, column in numbered if column.get("name", "").lower() in names]
    if numbers and len(numbers) == len(names):
        return area._replace(left=numbers[0], right=numbers[-1])
    return area


def _copy_offsets(origin: CellPosition, filled: Area) -> CopyOffsets:
    """How far a formula that is written for `origin` is copied, to fill an area."""
    row, column = origin
    return CopyOffsets(filled.top - row, filled.left - column, filled.bottom - row, filled.right - column)


def _reads_own_text(rule: Element) -> bool:
    """Whether a conditional format looks at the wording of the cell that it colours."""
    if rule.get("type") == "cellIs":
        operands = rule.iter("{*}formula", "{*}f")
        return any(not _NUMBER.fullmatch(operand.text or "") for operand in operands)
    return rule.get("type") not in _RULES_IGNORING_WORDING
