"""Decides which columns of a workbook's tables are translated, and translates those that go into other cells."""

from collections.abc import Iterator
from typing import NamedTuple

from tonle.documents.document import Document
from tonle.documents.office.excel.cells import NOT_CHOSEN, Sheet
from tonle.documents.office.excel.data_tables import has_field_names, identity_columns, is_data, is_total
from tonle.documents.office.excel.formulas import address
from tonle.documents.office.excel.records import are_records
from tonle.documents.office.excel.sheet_tables import Block, are_form_labels, find_blocks
from tonle.documents.tables import columns
from tonle.documents.tables.prose import are_mostly_codes, kind_of, look_like_prose
from tonle.documents.tables.selection import RowTranslator, Selection, select, warn_of_no_blanks
from tonle.tasks import interruptible
from tonle.text.scripts import has_words
from tonle.text.units.unit import Translate


class _Table(NamedTuple):
    block: Block
    selection: Selection[int]


class TableColumns:
    """Marks in each sheet's `kept` the cells that are not to be translated in place, and fills its `new_texts`.

    By default all is translated but the data in tables. With `columns` or `beside`, only tables' columns are.
    """

    def __init__(self, document: Document, sheets: list[Sheet]) -> None:
        self._document = document
        self._sheets = sheets
        self._tables: list[_Table] = []
        self._left_columns: list[str] = []  # that have words, and that the user did not choose to leave
        self._left_headers: list[str] = []  # where each starts
        self._left_cells: list[str] = []  # likewise, outside tables
        self._has_several_sheets = False  # that are not empty
        # Whether nothing else is translated, such as titles, comments and charts.
        self.exclusive = bool(document.columns or document.beside)

    def choose(self) -> None:
        document = self._document
        self._has_several_sheets = len([sheet for sheet in self._sheets if sheet.rows]) > 1
        blocks_by_sheet = [find_blocks(document, sheet) for sheet in self._sheets]
        if document.columns:
            self._choose_asked([block for blocks in blocks_by_sheet for block in blocks])
            if self._tables:
                return
            # It has none of the optional columns, so it is a report among tables, and is translated as by default.
            self.exclusive = document.beside = False
        for sheet, blocks in zip(self._sheets, blocks_by_sheet, strict=True):
            self._choose_in_sheet(sheet, blocks)
        chosen = [self._name(block, column) for block, selection in self._tables for column in selection.columns]
        document.chosen_columns = list(dict.fromkeys(chosen))
        self._report_what_was_left()
        if document.column_examples is not None:
            self._preview([block for blocks in blocks_by_sheet for block in blocks if _is_table(block)])

    def _preview(self, blocks: list[Block]) -> None:
        """Note each table's columns. Those of a report count as chosen too, since their text is translated."""
        for block in blocks:
            names = {column: self._name(block, column) for column in block.columns}
            columns.note_examples(self._document, names, self._sample(block))
            translated = block.sheet.texts.keys() - block.sheet.kept.keys()
            for column, name in names.items():
                cells = [row.get(column, "") for number, row in block.rows.items() if (number, column) in translated]
                if sum(map(has_words, cells)) > sum(column in row for row in block.rows.values()) / 2:
                    self._document.chosen_columns.append(name)

    def _choose_asked(self, blocks: list[Block]) -> None:
        """Take the columns by name, letter or number, in every sheet or in one: comment, C, 3, Sales!C."""
        names: dict[tuple[int, int], str] = {}  # by the index of the block, and the column
        letters, numbers, letters_in_sheet, names_in_sheet = {}, {}, {}, {}
        for index, block in enumerate(blocks):
            for column in block.columns:
                key = (index, column)
                letters[key] = _letter(column)
                numbers[key] = str(column)
                letters_in_sheet[key] = f"{block.sheet.name}!{letters[key]}"
                if column in block.header:
                    names[key] = block.header[column]
                    names_in_sheet[key] = f"{block.sheet.name}!{names[key]}"
        asked = columns.resolve(self._document, names, letters, numbers, letters_in_sheet, names_in_sheet)
        if not asked:
            return
        for index, block in interruptible(enumerate(blocks)):
            if own := [column for column in block.columns if (index, column) in asked]:
                self._tables.append(_Table(block, self._select(block, self._sample(block), own)))
        for sheet in self._sheets:
            self._keep_all_but_chosen(sheet)

    def _choose_in_sheet(self, sheet: Sheet, blocks: list[Block]) -> None:
        candidates = [block for block in blocks if _is_table(block)]
        if self._document.beside and not candidates:
            candidates = blocks
        judged = []
        for block in interruptible(candidates):
            sample = self._sample(block)
            judged.append((block, sample, self._select(block, sample, asked=None)))

        # The source of a half-translated table stays, so its titles and notes are not overwritten either.
        keeps_originals = self._document.beside or any(selection.partners for _, _, selection in judged)
        if not keeps_originals:
            for block, sample, selection in judged:
                self._keep_data(block, sample, selection)
            return
        for block, sample, selection in judged:
            if self._document.beside and not (selection.partners or is_data(block, sample)):
                selection.columns = _label_columns(block, sample, selection)
            if self._document.beside or selection.partners:
                self._tables.append(_Table(block, selection))
            if not selection.partners:
                translated = selection.columns if self._document.beside else []
                self._note_left(block, sample, set(block.columns).difference(translated))
        judged_blocks = {id(block) for block in candidates}
        for block in blocks:
            if id(block) not in judged_blocks:
                self._left_cells += _cells_with_words(block)
        sheet.kept = dict.fromkeys(sheet.texts, NOT_CHOSEN)

    def _keep_data(self, block: Block, sample: columns.Sample[int], selection: Selection[int]) -> None:
        """Keep what is no prose in a table of data. In any other table, keep only the ids and the names."""
        sheet = block.sheet
        if selection.choices or is_data(block, sample):
            self._tables.append(_Table(block, selection))
            # Under a header, a column with no name holds notes, unless it is the first.
            left = {block.columns[0], *(block.header or block.columns)}.difference(selection.columns)
            if not block.header and are_form_labels(sample.of(block.columns[0])):
                left.discard(block.columns[0])
            if has_field_names(block):
                self._left_headers.append(sheet.where((block.header_row, block.columns[0])))
                header = [(block.header_row, column) for column in block.header]
                sheet.kept.update({cell: NOT_CHOSEN for cell in header if cell in sheet.texts})
        else:
            left = identity_columns(block).difference(_label_columns(block, sample, selection))
        kept_columns: set[int] = set()
        for number, row in interruptible(block.rows.items()):
            if not (is_total(row) or _is_note(row) or _is_title(block, number)):
                cells = [(number, column) for column in left.intersection(row) if (number, column) in sheet.texts]
                sheet.kept.update(dict.fromkeys(cells, NOT_CHOSEN))
                kept_columns.update(column for _, column in cells)
        self._note_left(block, sample, kept_columns)

    def _keep_all_but_chosen(self, sheet: Sheet) -> None:
        kept = dict.fromkeys(sheet.texts, NOT_CHOSEN)
        for block, selection in self._tables:
            if block.sheet is not sheet or self._document.beside:
                continue
            in_place = set(selection.unpartnered)
            for number, row in block.rows.items():
                for column in in_place.intersection(row):
                    kept.pop((number, column), None)
        sheet.kept |= kept

    def translate(self, translate: Translate) -> None:
        """Translate into partners' blanks and new columns, and the choices of questions, which must stay alike."""
        partners = []
        has_blanks = False
        for block, selection in self._tables:
            targets = dict(selection.partners)
            if self._document.beside:
                targets |= self._add_columns(block, selection.unpartnered)
            else:
                targets |= {column: column for column in selection.choices.intersection(selection.unpartnered)}
            if targets and self._write(block, selection, targets, translate):
                has_blanks = True
            partners += [self._name(block, partner) for partner in selection.partners.values()]
        has_other_text = any(sheet.new_texts or sheet.texts.keys() - sheet.kept.keys() for sheet in self._sheets)
        if partners and not has_blanks and not has_other_text:
            warn_of_no_blanks(self._document, partners)

    def _write(self, block: Block, selection: Selection[int], targets: dict[int, int], translate: Translate) -> bool:
        """Translate each column into its target, where that is blank or the column itself. True if any was blank."""
        sheet = block.sheet
        has_blanks = False
        for number, row in interruptible(block.rows.items()):
            translator = RowTranslator(self._document, selection, translate)
            for column, source in row.items():
                position = (number, column)
                target = targets.get(column)
                if target is None or position not in sheet.texts:
                    continue
                if target == column:
                    if position in sheet.kept or not has_words(source):
                        continue
                    sheet.kept[position] = NOT_CHOSEN  # its shared string is not what is translated
                elif target in sheet.rows[number]:
                    continue
                else:
                    has_blanks = True
                text = translator.translate(column, source, sheet.where(position))
                if text != source or target != column:
                    sheet.new_texts.setdefault(number, {})[target] = text
        return has_blanks

    def _add_columns(self, block: Block, sources: list[int]) -> dict[int, int]:
        """Give each of these columns a new one at the sheet's edge, where no cell has to move for it."""
        sheet = block.sheet
        for column in sources:
            if column not in sheet.added_columns:
                sheet.added_columns[column] = sheet.last_column + len(sheet.added_columns) + 1
        if block.header and sources:
            names = [block.header.get(column, _letter(column)) for column in sources]
            new_names = columns.names_beside(names, self._document.target, taken=block.header.values())
            for column, name in zip(sources, new_names, strict=True):
                sheet.new_texts.setdefault(block.header_row, {})[sheet.added_columns[column]] = name
        return {column: sheet.added_columns[column] for column in sources}

    def _sample(self, block: Block) -> columns.Sample[int]:
        return columns.Sample(self._document, (list(row.items()) for row in block.rows.values()))

    def _select(self, block: Block, sample: columns.Sample[int], asked: list[int] | None) -> Selection[int]:
        names = {column: block.header.get(column, str(column)) for column in block.columns}
        return select(self._document, names, sample, asked)

    def _name(self, block: Block, column: int) -> str:
        """A column as a user would ask for it."""
        name = block.header.get(column) or _letter(column)
        return f"{block.sheet.name}!{name}" if self._has_several_sheets else name

    def _note_left(self, block: Block, sample: columns.Sample[int], left: set[int]) -> None:
        for column in sorted(left):
            if any(kind_of(value) != "code" for value in sample.of(column)):
                self._left_columns.append(self._name(block, column))

    def _report_what_was_left(self) -> None:
        if self._left_columns:
            self._document.warn(
                "Columns left as they were, as they seem to hold names or data: "
                f"{columns.list_names(dict.fromkeys(self._left_columns))}. "
                "To choose what is translated, give `columns`."
            )
        if self._left_headers:
            self._document.warn(
                "Header rows left as they were, as programs may find their columns by such names: "
                f"{columns.list_names(self._left_headers)}."
            )
        if self._left_cells:
            self._document.warn(
                "Text outside the tables was left as it was, since their originals are kept too: "
                f"{columns.list_names(self._left_cells)}. To translate it, give its letters in `columns`."
            )


def _is_table(block: Block) -> bool:
    return bool(block.rows) and (bool(block.header) or are_records(block.rows))


def _label_columns(block: Block, sample: columns.Sample[int], selection: Selection[int]) -> list[int]:
    """The columns of a report's table that are translated: all that have words, but for ids and names."""
    identities = identity_columns(block).difference(selection.columns)
    labels = []
    for column in block.columns:
        values = sample.of(column)
        if not are_mostly_codes(values) and (column not in identities or look_like_prose(values)):
            labels.append(column)
    return labels


def _is_note(row: dict[int, str]) -> bool:
    """Whether a row is only a remark or the title of a section."""
    return len(row) == 1 and kind_of(*row.values()) in ("phrase", "sentence")


def _is_title(block: Block, number: int) -> bool:
    """Whether a row is a lone cell above rows that have no header. Above a header, a title is a block of its own."""
    return not block.header and number == next(iter(block.rows)) and len(block.rows[number]) == 1


def _cells_with_words(block: Block) -> Iterator[str]:
    for number, row in [(block.header_row, block.header), *block.rows.items()]:
        for column, value in row.items():
            if has_words(value):
                yield block.sheet.where((number, column))


def _letter(column: int) -> str:
    return address(1, column).removesuffix("1")
