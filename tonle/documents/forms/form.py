"""Adds the target language to a form, so that every other language shows what it showed.

Text in a column with no language, such as `hint`, is shown in all languages until its row has a `hint::` of any. From
then on it belongs to one language, and the others show a dash. So it is copied to them when the target gets its own.
"""

from itertools import count

from tonle.documents.document import Document
from tonle.documents.formats import takes_no_confidence
from tonle.documents.forms.choice_lists import ChoiceLists
from tonle.documents.forms.labels import translate_label
from tonle.documents.forms.languages import Languages
from tonle.documents.forms.sheets import MEDIA, UNNAMED, Changes, Column, Row, Sheet
from tonle.tasks import interruptible
from tonle.text.units.unit import Translate


def add_language(
    document: Document, sheets: dict[str, Sheet], changes: dict[str, Changes], translate: Translate
) -> None:
    """Add to `changes` what to write in each sheet. Both are by its name. `beside` asks for what is done anyway."""
    if document.confidence:
        raise takes_no_confidence(document)
    languages = Languages(document, sheets)
    if not languages.sources:
        document.warn(
            f"Nothing was translated. The form's headers and its default_language show no text but in "
            f"{document.target}. If that is wrong, name each column's language, as in label::English (en).",
            "nothing_translated",
        )
        return

    survey = sheets["survey"]
    lists = ChoiceLists(survey)
    lists.warn_of_labels_elsewhere(document)
    for name, sheet in sheets.items():
        if name == "external_choices" and _has_gaps(sheet):
            document.warn(
                "The external_choices sheet was left, as pyxform moves a row's later cells into its blank ones. "
                "To have it translated, fill those."
            )
            continue
        separator = sheet.separator or survey.separator or "::"
        filler = _SheetFiller(document, sheet, changes[name], languages, separator, translate)
        if name == "choices":
            filler.copied_rows = lists.column_names(sheet)
            filler.skipped_rows = lists.untranslatable(document, sheet)
        filler.fill()
    document.chosen_columns = languages.used_headers()


def _has_gaps(sheet: Sheet) -> bool:
    """Whether a row has a blank cell other than a label."""
    needed = set(sheet.header) - {column.number for column in sheet.translatable}
    return any(not needed <= row.keys() for row in sheet.rows.values())


class _SheetFiller:
    def __init__(
        self,
        document: Document,
        sheet: Sheet,
        changes: Changes,
        languages: Languages,
        separator: str,
        translate: Translate,
    ) -> None:
        self.copied_rows: set[int] = set()  # whose labels must be the same in every language
        self.skipped_rows: set[int] = set()  # which must have no other language
        self._document = document
        self._sheet = sheet
        self._languages = languages
        self._separator = separator
        self._translate = translate
        self._changes = changes
        # pyxform stops at a run of empty headers, so new columns follow the last header, and not a stray note.
        used = {column for row in sheet.rows.values() for column in row}
        self._free_columns = (column for column in count(max(sheet.header, default=0) + 1) if column not in used)

    def fill(self) -> None:
        """Give every kind of column one in the target, even an empty kind: pyxform warns of any that is missing."""
        by_kind: dict[str, dict[str, Column]] = {}
        for column in self._sheet.translatable:
            by_kind.setdefault(column.kind, {}).setdefault(column.language, column)
        for kind, columns in by_kind.items():
            if kind in MEDIA:
                self._fill_media(columns)
            else:
                self._fill_texts(columns)

    def _fill_media(self, columns: dict[str, Column]) -> None:
        """Give the target the source's pictures and recordings, as a language shows only its own."""
        languages = (self._languages.sources[0], UNNAMED)
        sources = [columns[language] for language in languages if language in columns]
        target = self._target_column(columns, sources)
        for number, row in self._sheet.rows.items():
            source = _first_filled(row, sources)
            if source and target.number not in row and number not in self.skipped_rows:
                self._changes.write(number, target.number, source.number)
                self._document.warn(
                    f"The new language has the same {source.kind} files as the source. Replace any that hold words."
                )

    def _fill_texts(self, columns: dict[str, Column]) -> None:
        """Fill the blanks of the target's column of one kind. `columns` are those of the kind, by language."""
        sources = [columns[language] for language in self._languages.sources if language in columns]
        unnamed = columns.get(UNNAMED) if self._sheet.name != "external_choices" else None
        numbers = {column.number for column in columns.values()}
        target = self._target_column(columns, sources)
        owner = self._owner_of(unnamed, columns) if unnamed and unnamed in sources else None

        for number, row in interruptible(self._sheet.rows.items()):
            source = _first_filled(row, sources)
            if not source or target.number in row or number in self.skipped_rows:
                continue
            is_shared = source == unnamed and len(numbers.intersection(row)) == 1
            if is_shared and owner is None:
                self._document.warn(
                    f"Text in the {self._sheet.name} sheet's column {source.stem} was left, as it has no language "
                    f"and the rest of the form has. Move it to a column such as {source.stem}::English (en)."
                )
                continue
            self._changes.write(number, target.number, self._content(number, row, source))
            if is_shared:
                self._copy_to_others(number, source, columns, but=owner)

    def _content(self, number: int, row: Row, source: Column) -> str | int:
        self._languages.used.add(source.language)
        if number in self.copied_rows:
            return source.number
        where = f"{self._sheet.name}, row {number}, {source.kind}"
        return translate_label(row[source.number], self._translate, where) or source.number

    def _owner_of(self, unnamed: Column, columns: dict[str, Column]) -> str | None:
        """The language that a column with none is to belong to. None if it cannot be given one.

        Where the labels all have a language, pyxform would make up a "default" one for the column, and open the form
        in that, with a dash for each label. So the column's header is given the source's name.
        """
        if self._languages.has_unnamed:
            return self._languages.default or UNNAMED
        owner = self._languages.named_source
        if owner is None or owner in columns or self.skipped_rows:
            return None
        self._changes.write(self._sheet.header_row, unnamed.number, unnamed.stem + self._separator + owner)
        return owner

    def _copy_to_others(self, number: int, source: Column, columns: dict[str, Column], but: str | None) -> None:
        for language in self._languages.others:
            if language != but:
                column = columns.get(language) or self._add_column(columns, language, like=source)
                self._changes.write(number, column.number, source.number)

    def _target_column(self, columns: dict[str, Column], sources: list[Column]) -> Column:
        targets = self._languages.targets
        for language in targets:
            if language in columns:
                return columns[language]
        model = sources[0] if sources else next(iter(columns.values()))
        return self._add_column(columns, next(filter(None, targets)), like=model)

    def _add_column(self, columns: dict[str, Column], language: str, like: Column) -> Column:
        column = like._replace(number=next(self._free_columns), language=language)
        columns[language] = column
        self._changes.new_columns[column.number] = like.number
        self._changes.write(self._sheet.header_row, column.number, like.stem + self._separator + language)
        return column


def _first_filled(row: Row, columns: list[Column]) -> Column | None:
    return next((column for column in columns if row.get(column.number)), None)
