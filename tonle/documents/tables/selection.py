"""Chooses what is translated in a table, in the same way for every format."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic

from tonle.documents.document import Document
from tonle.documents.tables.cells import translate_cell
from tonle.documents.tables.choices import RowChoices
from tonle.documents.tables.columns import ColumnId, Sample, list_names
from tonle.documents.tables.partners import LanguageColumns
from tonle.documents.tables.programs import are_programs
from tonle.documents.tables.prose import is_prose
from tonle.documents.tables.questions import Dataset, is_answer_key
from tonle.errors import Unreadable
from tonle.text.units.unit import Translate


@dataclass
class Selection(Generic[ColumnId]):
    columns: list[ColumnId]  # to translate, in the table's order
    # For each of those that has one, the column whose blanks take its translations.
    partners: dict[ColumnId, ColumnId] = field(default_factory=dict)
    choices: set[ColumnId] = field(default_factory=set)  # the columns of a question's choices and answer
    separator: str = ""  # between choices, where one cell holds them all
    free_answers: set[ColumnId] = field(default_factory=set)  # the columns in which such answers as B or yes stay

    @cached_property
    def unpartnered(self) -> list[ColumnId]:
        """The columns that are translated in place, or with `beside` into new ones."""
        return [column for column in self.columns if column not in self.partners]


class RowTranslator(Generic[ColumnId]):
    """Translates the cells of one row."""

    def __init__(self, document: Document, selection: Selection[ColumnId], translate: Translate) -> None:
        self._document = document
        self._selection = selection
        self._translate = translate
        self._choices = RowChoices(document, selection.separator, translate) if selection.choices else None

    def translate(self, column: ColumnId, text: str, where: str) -> str:
        if self._choices and column in self._selection.choices:
            return self._choices.translate(text, where)
        if column in self._selection.free_answers and is_answer_key(text):
            return text
        return translate_cell(self._document, text, self._translate, where)


def select(
    document: Document,
    names: Mapping[ColumnId, str],
    sample: Sample[ColumnId],
    asked: Collection[ColumnId] | None,
    header_of: Callable[[str], str] = str,
    texts: Collection[ColumnId] = (),
    labels: Collection[ColumnId] = (),
) -> Selection[ColumnId]:
    """Select the columns that were asked for, or else those of prose.

    `header_of` gives what counts of a name. `texts` and `labels` are what the format knows to be prose, and not to be.
    """
    document.sampled_values.update({name: len(sample.of(column)) for column, name in names.items()})
    languages = LanguageColumns(document, names, sample, asked or ())
    dataset = Dataset(names, sample)
    if asked is not None:
        # To name a partner is to ask for its blanks to be filled, from its usual source unless another is named.
        wanted = {column for column in asked if column not in languages.sources}
        filled = {languages.partners.get(column) for column in wanted}
        unfilled = (languages.sources.keys() & asked) - filled
        wanted |= {languages.sources[partner] for partner in unfilled}
    elif dataset.has_hidden_choices:
        raise Unreadable(
            f"In {document.name}, a question's choices run together in one cell, so its answer might not match their "
            f"translation. Put | between them, or choose `columns` from: {list_names(names.values())}."
        )
    else:
        prose = {column for column, name in names.items() if is_prose(header_of(name), sample.of(column))}
        by_name = dataset.texts | dataset.choices | dataset.free_answers
        prose = ((prose | by_name) - dataset.labels).union(texts).difference(labels)
        unnamed = prose.difference(by_name, texts)
        programs = {column for column in unnamed if are_programs(sample.of(column), sample.last_lines.get(column, []))}
        warn_of_left(document, names, programs, "they hold source code")
        wanted = _without_translations(document, names, prose - programs, languages)

    columns = [column for column in names if column in wanted]
    # Where two columns are asked for that have one partner, the first fills it.
    sources = {languages.partners[column]: column for column in reversed(columns) if column in languages.partners}
    partners = {source: partner for partner, source in sources.items()}
    columns = [column for column in columns if column in partners or column not in languages.partners]
    if unsure := [names[languages.unsure[column]] for column in columns if column in languages.unsure]:
        document.warn(
            f"Columns left blank, as their {document.target} may be a unit or a word: {list_names(unsure)}. "
            "If they are for translations, name them in `columns`.",
            "check_file",
        )
    # To ask for the answers without their questions is to ask for all of them, even a yes.
    is_whole_dataset = asked is None or document.optional_columns or dataset.texts <= set(asked)
    free_answers = dataset.free_answers if is_whole_dataset else set()
    return Selection(columns, partners, dataset.choices, dataset.separator, free_answers)


def _without_translations(
    document: Document, names: Mapping[ColumnId, str], prose: set[ColumnId], languages: LanguageColumns[ColumnId]
) -> set[ColumnId]:
    """The columns of prose to translate, given that some may be translations of others.

    In a table that has partners, other prose is usually notes for its translators, and nothing is overwritten.
    """
    translations = {*languages.sources, *languages.other_languages}
    if languages.sources and document.beside:
        return (prose - translations) | set(languages.sources.values())
    if languages.sources:
        wanted = set(languages.sources.values())
        left = prose - wanted - translations
        reason = "only the blanks of this table's translations were filled"
    else:
        wanted = prose - translations
        left = prose & translations
        reason = "they seem to be translations into other languages"
    warn_of_left(document, names, left, reason)
    return wanted


def warn_of_left(document: Document, names: Mapping[ColumnId, str], left: Collection[ColumnId], reason: str) -> None:
    """Name any columns that may hold prose and were not chosen."""
    if left:
        listed = list_names(name for column, name in names.items() if column in left)
        document.warn(f"Columns left as they were, as {reason}: {listed}. To translate them, give `columns`.")


def warn_of_no_blanks(document: Document, names: Collection[str]) -> None:
    """Warn that the partners with these names needed nothing."""
    document.warn(
        f"Nothing was translated into {list_names(names)}, as no blank is there to fill. "
        "Empty a cell to have it translated again.",
        "nothing_translated",
    )
