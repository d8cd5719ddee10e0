"""Excel workbooks. Every formula must give the value that it gave, so text that anything reads is left as it is."""

import re
from collections import defaultdict
from functools import partial
from pathlib import PurePosixPath
from typing import BinaryIO

from lxml import etree

from tonle.documents.document import Document
from tonle.documents.io.archive import Archive, Element, open_archive, unreadable
from tonle.documents.office.drawing import DRAWINGS, translate_labels, translate_shapes
from tonle.documents.office.excel.cells import Cells, Sheet, cells_of, note_text, translate_table
from tonle.documents.office.excel.dependencies import Readers
from tonle.documents.office.excel.long_parts import LongPart
from tonle.documents.office.excel.strings import translate_margin, translate_string, translate_thread, translated
from tonle.documents.office.fonts import writing_of
from tonle.documents.office.relationships import Relationships
from tonle.documents.office.runs import child
from tonle.errors import TonleError
from tonle.text.units.unit import Translate, Unit

_MAIN = re.compile(r"(spreadsheetml|ms-excel)\.[\w.]+\.main\+xml")
# Excel calls a file damaged if a text is longer than its limit.
_LONGEST_CELL, _LONGEST_LABEL = 32767, 255
_MESSAGES = {"promptTitle": 32, "prompt": 255, "errorTitle": 32, "error": 255, "tooltip": 255}
_EXAMPLES, _MOST_WARNINGS = 5, 20


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_archive(document) as archive:
        try:
            workbook = _Workbook(archive, translate)
            workbook.translate_cells()
            archive.rewrite(out, workbook.replacement)
        except TonleError:
            raise
        except (ValueError, IndexError) as error:
            raise unreadable(document, "the number of a row, string or style in it is wrong") from error


class _Workbook:
    def __init__(self, archive: Archive, translate: Translate) -> None:
        self._archive, self._document, self._translate = archive, archive.document, translate
        self._types, self._writing = archive.content_types(), writing_of(archive.document.target)
        if not (main := next((part for part, kind in self._types.items() if _MAIN.search(kind)), None)):
            raise unreadable(self._document, "it is not an Excel workbook")
        links, root = Relationships(archive), archive.parse(main)
        listed = links.listed(main, root, "{*}sheets/{*}sheet")
        self._sheets = [Sheet(each.get("name", ""), part) for part, each in listed.items()]
        self._owners = {part: sheet for sheet in self._sheets for part in links.of(sheet.part).values()}
        self._edited: dict[str, bytes | None] = {}
        self._labelled: set[str] = set()  # sheets with text outside their cells
        self._find_kept(root)

    def translate_cells(self) -> None:
        archive, writing = self._archive, not self._document.collecting
        for part in self._parts("table"):
            if sheet := self._owners.get(part):
                self._edited[part] = archive.edited(
                    part, partial(translate_table, sheet, translate=self._within(_LONGEST_LABEL))
                )
        styles = {part: archive.parse(part) for part in self._parts("styles")[:1] if self._writing.font}
        cells = Cells(self._writing.font, next(iter(styles.values()), None), self._within(_LONGEST_CELL))
        for part in self._parts("sharedStrings")[:1]:
            if cells.translate_shared(strings := LongPart(archive, part, "si", writing), self._sheets):
                self._edited[part] = strings.content()
        for sheet in self._sheets:
            if cells.need_editing(sheet) or sheet.part in self._labelled:
                rows = LongPart(archive, sheet.part, "row", writing)
                changes = sum(cells.edit(sheet, place, cell) for place, cell in cells_of(rows) if place in sheet.texts)
                if self._translate_labels(sheet, rows.root) or changes:
                    self._edited[sheet.part] = rows.content()
        if cells.restyled:
            self._edited |= {part: etree.tostring(root, encoding="UTF-8") for part, root in styles.items()}
        self._report(cells.wordless)

    def replacement(self, part: str) -> bytes | None:
        if re.search(rf"[.](threaded)?comments\+xml|{DRAWINGS}", self._types[part]):
            return self._archive.edited(part, partial(self._translate_extras, part))
        return self._edited.pop(part, None)

    def _parts(self, *kinds: str) -> list[str]:
        return [part for part, kind in self._types.items() if kind.removesuffix("+xml").rpartition(".")[2] in kinds]

    def _home(self, part: str) -> str:
        return self._owners[part].name if part in self._owners else PurePosixPath(part).stem

    def _find_kept(self, workbook: Element) -> None:
        tables = [(self._home(part).lower(), self._archive.parse(part)) for part in self._parts("table")]
        readers = Readers(workbook, tables)
        for part in self._parts("pivotTable", "pivotCacheDefinition"):
            readers.read_pivot(self._home(part).lower(), self._archive.parse(part))
        for sheet in self._sheets:
            for place, cell in cells_of(rows := LongPart(self._archive, sheet.part, "row")):
                if (formula := child(cell, "f")) is not None:
                    readers.read_cell(sheet.name.lower(), *place, formula)
                else:
                    note_text(sheet, place, cell)
            readers.read_rules(sheet.name.lower(), rows.root)
            if _margins(rows.root) or _messages(rows.root):
                self._labelled.add(sheet.part)
        for sheet in self._sheets:
            sheet.kept = dict(readers.kept(sheet.name.lower(), sheet.texts))

    def _translate_labels(self, sheet: Sheet, root: Element) -> bool:
        before = etree.tostring(root)
        for margin in _margins(root):
            codes = len("".join(re.findall(r'&"[^"]*"|&K.{6}|&\d+|&.', margin.text or "")))
            translate_margin(margin, self._within(_LONGEST_LABEL - codes), f"{sheet.name}, a header or footer")
        for element, name in _messages(root):
            if text := translated(element.get(name), self._within(_MESSAGES[name]), f"{sheet.name}, a message"):
                element.set(name, text)
        return etree.tostring(root) != before

    def _translate_extras(self, part: str, root: Element) -> None:
        home, translate = self._home(part), self._within(_LONGEST_CELL)
        authors = {each.text or "" for each in root.iterfind("{*}authors/{*}author")}
        for comment in root.iter("{*}comment"):
            if (text := child(comment, "text")) is not None:
                translate_string(text, self._writing.font, translate, f"{home}!{comment.get('ref')}, a note", authors)
        for comment in root.iter("{*}threadedComment"):
            translate_thread(comment, translate, f"{home}!{comment.get('ref')}, a comment")
        translate_shapes(root, self._writing, translate, home)
        translate_labels(root, translate, home)

    def _within(self, limit: int) -> Translate:
        def translate(unit: Unit, where: str) -> Unit:
            result = self._translate(unit, where)
            if result == unit or sum(len(part) for part in result if isinstance(part, str)) <= limit:
                return result
            if len(self._document.warnings) < _MOST_WARNINGS:
                self._document.warnings.append(
                    f"{where} was left, as Excel allows only {limit} characters there. Shorten it."
                )
            return unit

        return translate

    def _report(self, wordless: set[int]) -> None:
        kept = defaultdict(list)
        for sheet in self._sheets:
            for place, why in sheet.kept.items():
                if sheet.texts[place] not in wordless:
                    kept[why].append((sheet, place))
        for why, cells in kept.items():
            examples = ", ".join(sheet.where(place) for sheet, place in cells[:_EXAMPLES])
            examples += ", …" * (len(cells) > _EXAMPLES)
            self._document.warnings.append(
                f"Text cells left as they were, because {why}: {len(cells)} ({examples}). "
                "To have them translated, paste their values into a new workbook and send that."
            )


def _margins(sheet: Element) -> list[Element]:
    return sheet.findall("{*}headerFooter/{*}*")


def _messages(sheet: Element) -> list[tuple[Element, str]]:
    return [
        (each, name) for each in sheet.iter("{*}dataValidation", "{*}hyperlink") for name in _MESSAGES if each.get(name)
    ]
