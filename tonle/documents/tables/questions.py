"""Datasets of questions, chats and labelled texts, whose columns are chosen by their names.

The names are the same in each shard of a dataset, while the values may be sentences in one and numbers in the next.
The lists of names here are judgements.
"""

import re
from collections import Counter
from collections.abc import Container, Mapping
from string import ascii_uppercase
from typing import Generic

from tonle.documents.markup.html import names as word_set
from tonle.documents.tables.choices import items_of
from tonle.documents.tables.columns import ColumnId, Sample, fold
from tonle.documents.tables.prose import (
    are_mostly_codes,
    are_mostly_sentences,
    header_says,
    header_words,
    is_prose,
    kind_of,
)
from tonle.text.scripts import has_words

_QUESTION_NAMES = word_set("question questions questiontext questionstem stem problem premise goal ctx")
_CONTEXT_NAMES = word_set("context passage paragraph hypothesis rationale solution explanation support")
_EXAMPLE_NAMES = word_set("text sentence sentence1 prompt instruction input query content tweet utterance")
_CONVERSATION_NAMES = word_set("messages conversation conversations")
_REPLY_NAMES = word_set("output response")  # to an instruction
_INSTRUCTION_NAMES = _REPLY_NAMES | word_set("instruction input context system systemprompt history")
_LABEL_WORDS = word_set(
    "label class topic intent sentiment domain split source dataset subset difficulty level model license"
)
_METADATA_WORDS = word_set("meta metadata info")
_CHOICE_NAME = re.compile(
    r"(?:answer)?(?:choice|option|ending|distractor|alternative)(?:s|\d\d?|[a-h])?"  # choices, option_a
    r"|(?:ans|answer|sol|op)(?:\d|[a-h])"  # ans0, answerA
    r"|(?:incorrect|wrong)answers?\d?"
    r"|candidates|[a-h]"
)
_ANSWER_NAME = re.compile(r"(?:correct|best|right|gold)?answers?(?:text)?")
_ANSWER_KEY = re.compile(r"\(?[A-Ja-j][).]?|\d+|(?i:yes|no|true|false|maybe)")  # what a program compares
_UNNAMED_WIDTHS = (6, 7)  # a question, four or five choices, and the answer
_MOST_SHARE = 0.5  # of the rows. What holds in more is taken to hold for the column. A judgement
_LEAST_UNIQUE_LABELS = 10  # so many with no repeat are no set of classes. A judgement
_SEPARATORS = ("\n", "|", ";", ",", "/")  # rarest inside a choice first


class Dataset(Generic[ColumnId]):
    """What the columns of a dataset are for. In any other table, all these sets are empty."""

    def __init__(self, names: Mapping[ColumnId, str], sample: Sample[ColumnId]) -> None:
        self.texts: set[ColumnId] = set()  # questions and their passages
        self.choices: set[ColumnId] = set()  # with the answers that repeat them
        self.free_answers: set[ColumnId] = set()  # to questions that have no choices
        self.labels: set[ColumnId] = set()
        self.separator = ""  # between choices, where one cell holds them all
        self.has_hidden_choices = False  # in one cell, with nothing between them that could be found
        self._names = names
        self._sample = sample
        # The keys that lead to each column that has values. Only nested tables have more than one.
        self._paths = {column: name.split(".") for column, name in names.items() if sample.of(column)}

        has_questions = bool(self._named(_QUESTION_NAMES))
        has_conversations = any(fold(path[0]) in _CONVERSATION_NAMES for path in self._paths.values())
        if not (has_questions or has_conversations or self._named(_EXAMPLE_NAMES)):
            self._find_unnamed_choices()
            return
        self.labels = {column for column in self._paths if self._is_label(column, has_questions)}
        if has_questions:
            self.texts = {column for column in self._named(_QUESTION_NAMES | _CONTEXT_NAMES) if self._has_text(column)}
        self.texts |= self._instructions()
        self._find_choices(has_questions)
        if has_questions and not self.choices:
            self.free_answers = {column for column, path in self._paths.items() if _is_free_answer(path)}
            self.labels -= self.free_answers

    def _named(self, names: Container[str]) -> list[ColumnId]:
        return [column for column, path in self._paths.items() if fold(path[-1]) in names]

    def _instructions(self) -> set[ColumnId]:
        """The fields of a dataset such as Alpaca, even those that this shard leaves blank or fills with numbers."""
        names = {column: fold(name) for column, name in self._names.items()}
        if "instruction" not in names.values() or _REPLY_NAMES.isdisjoint(names.values()):
            return set()
        fields = [column for column, name in names.items() if name in _INSTRUCTION_NAMES]
        return {column for column in fields if not _are_classes(self._sample.of(column))}

    def _has_text(self, column: ColumnId) -> bool:
        return any(kind_of(value) in ("phrase", "sentence") for value in self._sample.of(column))

    def _is_label(self, column: ColumnId, has_questions: bool) -> bool:
        words = header_words(self._paths[column][-1])
        last_word = words[-1] if words else ""
        values = self._sample.of(column)
        if has_questions and last_word == "answer":
            return all(map(is_answer_key, values))
        if not has_questions and len(set(values)) == len(values) >= _LEAST_UNIQUE_LABELS:
            return False  # the labels of a form or a program
        is_subject = has_questions and last_word == "subject"  # an email's subject is prose
        is_named_so = last_word in _LABEL_WORDS or last_word.removesuffix("s") in _LABEL_WORDS
        is_metadata = _is_in_metadata(self._paths[column]) and header_says(self._paths[column][-1]) != "prose"
        return (is_subject or is_named_so or is_metadata) and not are_mostly_sentences(values)

    def _find_choices(self, has_questions: bool) -> None:
        listed = {column for column, path in self._paths.items() if _names_choices(path, has_questions)}
        answers = {column for column, path in self._paths.items() if _is_answer(path)}
        if not listed:
            return
        cells = [[value for column, value in row if value and column in listed] for row in self._sample.rows]
        is_one_cell = max(map(len, cells)) == 1
        if is_one_cell:
            self.separator = _separator([row[0] for row in cells if row])
        repeating = self._repeating(listed)
        if not has_questions and not repeating:  # such as the options of a product
            return
        self.choices = listed | repeating | (answers - self.labels)
        self.labels -= self.choices
        if is_one_cell and not self.separator:
            self.has_hidden_choices = self._are_inside(answers - self.labels - repeating, listed)

    def _are_inside(self, answers: set[ColumnId], choices: set[ColumnId]) -> bool:
        """Whether answers are usually a part of their row's cell of choices."""
        inside = 0
        for row in self._sample.rows:
            cell = next((value for column, value in row if column in choices), "")
            is_list = cell.startswith(("['", '["'))  # which the sample may have cut short
            if not is_list and any(column in answers and has_words(value) and value in cell for column, value in row):
                inside += 1
        return inside > _MOST_SHARE * len(self._sample.rows)

    def _repeating(self, choices: set[ColumnId]) -> set[ColumnId]:
        """The other columns that usually repeat one of their row's choices."""
        values: Counter[ColumnId] = Counter()
        repeats: Counter[ColumnId] = Counter()
        for row in self._sample.rows:
            cells = [value for column, value in row if column in choices]
            texts = {item.text for cell in cells for item in items_of(cell, self.separator) if has_words(item.text)}
            values.update(column for column, value in row if value)
            repeats.update(column for column, value in row if value and value in texts)
        return {column for column, count in repeats.items() if count > _MOST_SHARE * values[column]}

    def _find_unnamed_choices(self) -> None:
        """Find the choices of a table with no header, whose rows are a question, its choices and the right letter."""
        columns = list(self._names)
        has_header = any(not name.isdigit() for name in self._names.values())
        if has_header or len(columns) not in _UNNAMED_WIDTHS or not self._sample.of(columns[-1]):
            return
        question, *choices, answer = columns
        letters = ascii_uppercase[: len(choices)]
        if set(self._sample.of(answer)) <= set(letters):
            self.texts = {question}
            self.choices = set(choices)
            self.labels = {answer}


def is_answer_key(text: str) -> bool:
    """Whether an answer is such as B or yes, which a program compares."""
    return bool(_ANSWER_KEY.fullmatch(text.strip()))


def _are_classes(values: list[str]) -> bool:
    """Whether values are a few words that are repeated, such as "positive", which a program compares."""
    return not are_mostly_codes(values) and not is_prose("text", values)


def _is_answer(path: list[str]) -> bool:
    return bool(_ANSWER_NAME.fullmatch(fold(path[-1])))


def _is_free_answer(path: list[str]) -> bool:
    """Whether a column is such as answer, or SQuAD's answers.text."""
    return _is_answer(path) or (path[-1] == "text" and len(path) > 1 and _is_answer(path[:-1]))


def _separator(cells: list[str]) -> str:
    """What parts the choices in most of these cells, if anything."""
    unquoted = [cell for cell in cells if not cell.startswith(("[", "{"))]
    for separator in _SEPARATORS:
        if sum(1 for cell in unquoted if separator in cell) > _MOST_SHARE * len(cells):
            return separator
    return ""


def _is_in_metadata(path: list[str]) -> bool:
    return any(word in _METADATA_WORDS for parent in path[:-1] for word in header_words(parent))


def _names_choices(path: list[str], has_questions: bool) -> bool:
    """Whether a column is such as option_a, choices, choices.text or options.A, but not choices.label."""
    *parents, key = path
    if _is_in_metadata(path):
        return False
    key = fold(key)
    if parents and _CHOICE_NAME.fullmatch(fold(parents[-1])):
        return key in ("text", "value") or len(key) == 1
    return bool(_CHOICE_NAME.fullmatch(key)) and (has_questions or len(key) > 1)
