"""Which cells of a workbook must keep their wording, because something reads it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from tonle.documents.io.archive import Element
from tonle.documents.office.excel.formulas import COLUMNS, ROWS, STILL, Area, area_of, references
from tonle.documents.office.runs import name_of

FORMULA, INDIRECT, TABLE = "formulas read them", "INDIRECT may read any cell", "formulas or queries use their table"
_RULE, _LIST, _FILTER, _PIVOT = (
    f"{each} use them" for each in ("conditional formats", "validation rules", "filters", "pivot tables")
)
_ANYWHERE = Area(-ROWS, -COLUMNS, ROWS, COLUMNS)
_BLIND_RULES = {"expression", "colorScale", "dataBar", "iconSet", "top10", "aboveAverage"}


class Readers:
    """Sheets, names and tables go by their names in lower case."""

    def __init__(self, workbook: Element, tables: list[tuple[str, Element]]) -> None:
        self._sheets = [each.get("name", "").lower() for each in workbook.iterfind("{*}sheets/{*}sheet")]
        self._areas: dict[str | None, dict[Area, str]] = defaultdict(dict)  # with reasons. None is every sheet
        self._tables = {table.get("displayName", "").lower(): (sheet, table) for sheet, table in tables}
        self._unread = list(tables)
        self._names: dict[str, list[str]] = defaultdict(list)
        self._followed: set[tuple[str, str, bool, bool]] = set()
        for name in workbook.iterfind("{*}definedNames/{*}definedName"):
            self._names[name.get("name", "").lower()].append(name.text or "")
        for sheet, table in tables:
            self.read_rules(sheet, table)
            if table.get("tableType", "worksheet") != "worksheet":
                self._read_table(sheet, table, "", False, TABLE)

    def read_cell(self, sheet: str, row: int, column: int, formula: Element) -> None:
        filled = formula.get("ref")
        if filled and formula.get("t") != "shared":  # an array's results
            self._keep(sheet, area_of(filled), FORMULA)
        if formula.text:
            shared = filled and formula.get("t") == "shared"
            self._read(sheet, formula.text, FORMULA, _moves(row, column, filled or "") if shared else STILL)

    def read_rules(self, sheet: str, root: Element) -> None:
        for holder in root.iter("{*}conditionalFormatting", "{*}dataValidation"):
            cells = holder.get("sqref") or holder.findtext("{*}sqref") or ""
            areas, why = list(map(area_of, cells.split())), _LIST if name_of(holder) == "dataValidation" else _RULE
            formulas = [each.text or "" for each in holder.iter("{*}formula", "{*}formula1", "{*}formula2", "{*}f")]
            # The formulas are written for the first cell, which programs take to be either of these.
            moves = _moves(*area_of(cells)[:2], cells)
            first = _moves(*areas[0][:2], cells) if areas else moves
            for formula in formulas:
                self._read(sheet, formula, why, first._replace(bottom=moves.bottom, right=moves.right))
            if holder.get("type") in ("list", "textLength") or any(map(_reads_text, holder.iterfind("{*}cfRule"))):
                for area in areas:
                    self._keep(sheet, area, why)
        for filters in root.iter("{*}autoFilter"):
            top, left, bottom, _ = area_of(filters.get("ref", ""))
            for each in filters.iterfind("{*}filterColumn[@colId]"):
                if len(each):
                    column = left + int(each.get("colId", ""))
                    self._keep(sheet, Area(top + 1, column, bottom, column), _FILTER)

    def read_pivot(self, sheet: str, root: Element) -> None:
        for each in root.iter("{*}location", "{*}worksheetSource", "{*}rangeSet"):
            self._read(each.get("sheet", sheet).lower(), each.get("ref") or each.get("name", ""), _PIVOT, STILL)

    def kept(self, sheet: str, cells: Iterable[tuple[int, int]]) -> Iterator[tuple[tuple[int, int], str]]:
        """Those of the cells that stay, with why. It goes down the sheet once, counting the areas over each column."""
        areas = [*self._areas[sheet].items(), *self._areas[None].items()]
        reasons = sorted({why for _, why in areas})
        edges = [(row, step, area, why) for area, why in areas for row, step in ((area.top, 1), (area.bottom + 1, -1))]
        edges.sort(key=lambda edge: -edge[0])
        over = {why: np.zeros(COLUMNS + 1, np.int32) for why in reasons}
        for row, column in sorted(cells) if areas else ():
            while edges and edges[-1][0] <= row:
                _, step, area, why = edges.pop()
                over[why][area.left : area.right + 1] += step
            if found := next((why for why in reasons if over[why][min(column, COLUMNS)]), None):
                yield (row, column), found

    def _keep(self, sheet: str | None, area: Area, why: str) -> None:
        if area.top <= area.bottom:
            self._areas[sheet].setdefault(area, why)

    def _read(self, sheet: str, formula: str, why: str, moves: Area) -> None:
        pending: list[tuple[str | None, str, Area, bool]] = [(sheet, formula, moves, True)]
        while pending:
            home, formula, moves, as_text = pending.pop()
            found = list(references(formula, as_text))
            roams = any(each.name == "OFFSET" for each in found)
            for sheets, cells, name, columns, as_text in found:
                key = (name or "").lower()
                if cells and as_text:
                    for each in self._between(sheets) if sheets else [home]:
                        self._keep(each, Area() if roams else area_of(cells, moves), why)
                elif name == "INDIRECT":
                    self._keep(None, Area(), INDIRECT)
                elif (key in self._tables or key in self._names) and (
                    use := (key, columns, as_text, roams)
                ) not in self._followed:
                    self._followed.add(use)
                    if key in self._tables:
                        self._read_table(*self._tables[key], columns, as_text, why)
                        if roams:
                            self._keep(self._tables[key][0], Area(), why)
                    for text in self._names.get(key, ()):
                        pending.append((None, f"OFFSET({text})" if roams else text, _ANYWHERE, as_text))
            if "INDIRECT(" in formula.upper():  # even if only summed, it may spell out a table's column
                while self._unread:
                    self._read_table(*self._unread.pop(), "", False, TABLE)

    def _between(self, sheets: str) -> list[str]:
        ends = sheets.lower().split(":")
        if len(ends) == 1 or not set(ends) <= set(self._sheets):
            return ends[-1:]
        numbers = [self._sheets.index(each) for each in ends]
        return self._sheets[min(numbers) : max(numbers) + 1]

    def _read_table(self, sheet: str, table: Element, columns: str, as_text: bool, why: str) -> None:
        area = area_of(table.get("ref", ""))
        if table.get("headerRowCount") != "0":
            self._keep(sheet, area._replace(bottom=area.top), TABLE)
        if as_text:
            named = {
                re.sub("'(.)", r"\1", each).lower() for each in re.findall(r"\[(?!#)((?:'.|[^\[\]])++)\]", columns)
            }
            listed = enumerate(table.iterfind("{*}tableColumns/{*}tableColumn"), area.left)
            found = [number for number, each in listed if each.get("name", "").lower() in named]
            self._keep(
                sheet, area._replace(left=found[0], right=found[-1]) if 0 < len(found) == len(named) else area, why
            )


def _moves(row: int, column: int, cells: str) -> Area:
    top, left, bottom, right = area_of(cells)
    return Area(top - row, left - column, bottom - row, right - column)


def _reads_text(rule: Element) -> bool:
    """Whether a conditional format looks at the wording of the cell that it colours."""
    if rule.get("type") == "cellIs":
        return any(not re.fullmatch(r"[-\d.]+", each.text or "") for each in rule.iter("{*}formula", "{*}f"))
    return rule.get("type") not in _BLIND_RULES
