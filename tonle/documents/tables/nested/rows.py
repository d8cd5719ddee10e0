"""What is translated in nested rows, and where it goes. JSON Lines, Parquet and Arrow only read and write them."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Generic, NamedTuple, Protocol, TypeVar

from tonle.documents.document import Document
from tonle.documents.io.delimited import MAX_COLUMNS
from tonle.documents.tables import answer_spans, columns
from tonle.documents.tables.columns import Path
from tonle.documents.tables.nested.chats import Chat
from tonle.documents.tables.nested.written_data import data_spans, translate_around, with_calls_kept
from tonle.documents.tables.prose import are_mostly_sentences, look_like_prose
from tonle.documents.tables.row_confidence import RowConfidence
from tonle.documents.tables.selection import RowTranslator, Selection, select, warn_of_left, warn_of_no_blanks
from tonle.text.units.unit import Translate

# Characters of a key that count in a column's name, which is built again for each string under the key. A judgement.
LONGEST_KEY = 1000
_DOT_BEFORE_LANGUAGE = re.compile(r"\.(?=(?:en|km)$)")  # in name.en


class Located(Protocol):
    """A string in a row. A null is a blank one."""

    @property
    def path(self) -> Path: ...

    @property
    def text(self) -> str: ...


Value = TypeVar("Value", bound=Located)


class Fill(NamedTuple, Generic[Value]):
    """A translation for a partner. With no `blank`, the partner gets a copy of all that the source's key holds."""

    source: Value
    text: str
    blank: Value | None = None  # the string that it replaces
    key: str = ""  # the partner's, beside the source's
    whole: Value | None = None  # the blank that this key holds, unless the key is missing


def column_of(path: Path) -> str:
    return ".".join([key[:LONGEST_KEY] for key in path if isinstance(key, str)])


class NestedTable:
    """Chooses a table's columns, notes them in the document, and translates its rows."""

    def __init__(
        self,
        document: Document,
        rows: Iterable[columns.Row[str]],
        translate: Translate,
        declared: Iterable[str] = (),
        categories: Collection[str] = (),
        binary: Collection[str] = (),
    ) -> None:
        """`declared` are the columns of a schema, which has them even with no rows.

        It may call some `categories` or `binary`, and so say that they are no prose.
        """
        self._document = document
        self._names = {column: column for column in declared}
        self._sample = columns.Sample(document, self._noting_names(rows))
        self._names.update({column: column for column in self._sample.values})
        self._chat = Chat(self._names, self._sample)
        columns.note_examples(document, {column: self._reported(column) for column in self._names}, self._sample)
        self.selection = self._select_asked() if document.columns else self._select_prose(categories, binary)
        for column, reported in self._chat.bodies.items():
            if column != reported:
                values = document.sampled_values.pop(column, 0)
                document.sampled_values[reported] = document.sampled_values.get(reported, 0) + values
        self._unpartnered = set(self.selection.unpartnered)
        self._has_blanks = False
        self.confidence = RowConfidence(document, translate)
        self._translate_unit = with_calls_kept(self.confidence.translate)
        self._known: dict[str, dict[str, tuple[str, float | None]]] = {}  # see `translate_categories`

    def _noting_names(self, rows: Iterable[columns.Row[str]]) -> Iterator[columns.Row[str]]:
        asked = {name.strip() for names in self._document.columns for name in (names, *names.split(","))}
        names = self._names
        for row in rows:
            for column, _ in row:
                if column not in names and (len(names) < MAX_COLUMNS or column in asked):
                    names[column] = column
            yield row

    def _select_asked(self) -> Selection[str]:
        document = self._document
        last_keys = {column: _last_key(column) for column in self._names}
        reported = {column: self._reported(column) for column in self._names}
        asked = columns.resolve(document, reported, self._names, last_keys)
        columns.warn_if_empty(document, asked, self._sample)
        return select(document, self._names, self._sample, asked)

    def _select_prose(self, categories: Collection[str], binary: Collection[str]) -> Selection[str]:
        labels = {column for column in categories if not are_mostly_sentences(self._sample.of(column))}
        selection = select(
            self._document,
            self._names,
            self._sample,
            asked=None,
            header_of=_last_key,
            texts=self._chat.texts,
            labels=labels.union(self._chat.data, binary),
        )
        with_prose = [column for column in binary if look_like_prose(self._sample.of(column))]
        warn_of_left(self._document, self._names, with_prose, "their type is binary")
        self._document.chosen_columns = list(dict.fromkeys(map(self._reported, selection.columns)))
        if not selection.columns:
            columns.warn_of_no_prose(self._document, self._sample.values)
        return selection

    def _reported(self, column: str) -> str:
        """A message's text has one name, whole or in parts, as one shard may have the one and the next the other."""
        return self._chat.bodies.get(column, column)

    def translate_categories(self, column: str, texts: Iterable[str], number: int) -> list[str]:
        """Translate a column's fixed set of values, so that all rows from this one on word each of them alike."""
        earlier = self._known.get(column, {})
        known = {}
        row = RowTranslator(self._document, self.selection, self._translate_unit)
        for text in texts:
            known[text] = earlier.get(text) or (self._translate(row, number, column, text), self.confidence.take())
        self._known[column] = known
        return [translation for translation, _ in known.values()]

    def translate_passages(self, number: int, values: Iterable[Located]) -> dict[Path, str]:
        """The new texts of a row's passages, answers and offsets. `values` include the offsets, as digits."""
        if not self._unpartnered:
            return {}
        return answer_spans.translate_passages(
            self._document,
            {value.path: value.text for value in values},
            is_chosen=lambda path: column_of(path) in self._unpartnered,
            translate=self._translate_unit,
            place_of=lambda path: columns.place(number, column_of(path)),
        )

    def translate_row(
        self,
        number: int,
        values: Sequence[tuple[str, Value]],
        has_room: Callable[[Value, str, Value | None], bool],
        settled: Mapping[Path, str],
    ) -> tuple[list[tuple[Value, str]], list[Fill[Value]]]:
        """The translations of a row's values that have no partner, and those for its partners' blanks.

        `values` are each after their column. `has_room(source, key, blank)` tells whether a `Fill` can be made:
        with no key, whether the blank can take a string, and with one, whether that key can take a copy.
        `settled` has the translations that `translate_passages` has made.
        """
        row = RowTranslator(self._document, self.selection, self._translate_unit)
        of_tools: set[Path] = set()
        if self._chat.texts:
            of_tools = self._chat.of_tools([(column, value.path, value.text) for column, value in values])

        def translated(column: str, value: Value) -> str:
            path = value.path
            if settled and path in settled:
                return settled[path]
            is_of_tool = bool(of_tools) and any(path[:depth] in of_tools for depth in range(len(path)))
            if is_of_tool and column not in self._chat.data:  # such a column is chosen only by the user
                return value.text
            if column in self._known and value.text in self._known[column]:
                text, confidence = self._known[column][value.text]
                self.confidence.note(confidence)
                return text
            return self._translate(row, number, column, value.text)

        own = [(value, translated(column, value)) for column, value in values if column in self._unpartnered]
        fills = list(self._fills(values, translated, has_room)) if self.selection.partners else []
        self._has_blanks = self._has_blanks or bool(fills)
        return own, fills

    def _translate(self, row: RowTranslator[str], number: int, column: str, text: str) -> str:
        where = columns.place(number, column)
        spans = [] if column in self.selection.choices else list(data_spans(text))  # choices may be written as a list
        if not spans:
            return row.translate(column, text, where)
        if column not in self._chat.texts:
            self._document.warn(f"JSON that is written inside {columns.list_names([column])} was left as it was.")
        return translate_around(text, spans, partial(row.translate, column, where=where))

    def _fills(
        self,
        values: Sequence[tuple[str, Value]],
        translated: Callable[[str, Value], str],
        has_room: Callable[[Value, str, Value | None], bool],
    ) -> Iterator[Fill[Value]]:
        partners = self.selection.partners
        existing = {value.path: value for _, value in values}
        for column, value in values:
            depths = [index for index, step in enumerate(value.path) if isinstance(step, str)]
            if column not in partners or not depths or not value.text.strip():
                continue
            depth = depths[-1]
            path = _partner_path(value.path, partners[column])
            key = str(path[depth]) if path else ""
            is_sibling = bool(path) and path[:depth] == value.path[:depth]
            same_item = existing.get(path) if path else None
            whole = existing.get(path[: depth + 1])
            if same_item and same_item.text.strip():
                continue
            if same_item and has_room(value, "", same_item):
                yield Fill(value, translated(column, value), blank=same_item)
            elif is_sibling and not (whole and whole.text.strip()) and has_room(value, key, whole):
                yield Fill(value, translated(column, value), key=key, whole=whole)
            else:
                name = columns.list_names([partners[column]])
                self._document.warn(
                    f"In some rows {name} was not filled, as it has no place for the text. Give it null there."
                )

    def finish(self) -> None:
        if self.selection.partners and not self._has_blanks:
            warn_of_no_blanks(self._document, self.selection.partners.values())


def _last_key(column: str) -> str:
    """The last key of a path. A language is kept with the key before it: user.name.en gives name_en."""
    _, _, key = _DOT_BEFORE_LANGUAGE.sub("_", column).rpartition(".")
    return key


def _partner_path(path: Path, partner: str) -> Path:
    """A path with the keys of another column. Empty if that has more or fewer."""
    own_keys = [step for step in path if isinstance(step, str)]
    parents = "".join(f"{key}." for key in own_keys[:-1])
    last_key = partner.removeprefix(parents)
    # A key may have dots of its own.
    is_sibling = partner.startswith(parents) and last_key.count(".") == own_keys[-1].count(".")
    keys = [*own_keys[:-1], last_key] if is_sibling else partner.split(".")
    if len(keys) != len(own_keys):
        return ()
    return tuple(keys.pop(0) if isinstance(step, str) else step for step in path)
