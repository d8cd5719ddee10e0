"""Answers that are a stretch of their passage, as in SQuAD. Translated by themselves, they would not be found in it.

So the passage is translated with tags around its answers, and each answer and its offset are read from the result.
"""

import re
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import NamedTuple

from tonle.documents.document import Document
from tonle.documents.tables.columns import Path
from tonle.text.edits import Span
from tonle.text.units.unit import Tag, Translate, Unit, merge, text_of

OFFSET_KEY = "answer_start"  # says where in its passage an answer starts, in characters
# The names in SQuAD and in the datasets that follow it.
_ANSWER_KEYS = ("text", "answer", "answer_text", "answers")
_PASSAGE_KEYS = ("context", "passage", "paragraph", "story", "document")
_OFFSET = re.compile(r"(?P<number>[0-9]{1,9})(?P<fraction>\.0)?")  # pandas writes 12.0 in a column that has blanks


class _Answer(NamedTuple):
    path: Path
    span: Span
    offset_path: Path
    fraction: str


def is_offset(path: Path) -> bool:
    return OFFSET_KEY in path[-2:] and (path[-1] == OFFSET_KEY or isinstance(path[-1], int))


def translate_passages(
    document: Document,
    row: Mapping[Path, str],
    is_chosen: Callable[[Path], bool],
    translate: Translate,
    place_of: Callable[[Path], str],
) -> dict[Path, str]:
    """The new texts of a row's passages that have answers, of those answers, and of their offsets.

    The row has its offsets as digits. With `beside` they stay, as they still hold for the original.
    """
    texts = {}
    for path, answers in _answers_by_passage(document, row, is_chosen).items():
        place = place_of(path)
        texts[path], spans = _translate_with_spans(row[path], [answer.span for answer in answers], translate, place)
        for answer, (start, end) in zip(answers, spans, strict=True):
            if start == end:
                document.warn(f"In {place}, an answer was not found in the translation, and is blank.", "check_file")
            texts[answer.path] = texts[path][start:end]
            if not document.beside:
                texts[answer.offset_path] = f"{start}{answer.fraction}"
    return texts


def warn_of_offsets(document: Document) -> None:
    if not document.beside:
        document.warn(
            f'Some of "{OFFSET_KEY}" count characters of the original, not the translation. They are moved only where '
            "the passage has the answer at that place, and both are translated.",
            "check_file",
        )


def _answers_by_passage(
    document: Document, row: Mapping[Path, str], is_chosen: Callable[[Path], bool]
) -> dict[Path, list[_Answer]]:
    found: dict[Path, list[_Answer]] = {}
    for offset_path in filter(is_offset, row):
        offset = _OFFSET.fullmatch(row[offset_path])
        if not offset:  # -1 or a blank: the question has no answer
            continue
        start = int(offset["number"])
        answer, passage = _locate(row, offset_path, start)
        if answer and is_chosen(answer) and is_chosen(passage):
            span = (start, start + len(row[answer]))
            found.setdefault(passage, []).append(_Answer(answer, span, offset_path, offset["fraction"] or ""))
        elif not answer or is_chosen(answer) or is_chosen(passage):
            warn_of_offsets(document)
    return found


def _locate(row: Mapping[Path, str], offset_path: Path, start: int) -> tuple[Path, Path]:
    """The answer beside an offset, and the nearest passage that has it there. Both are empty if there is none."""
    depth = len(offset_path) - (1 if offset_path[-1] == OFFSET_KEY else 2)
    answers = [(*offset_path[:depth], key, *offset_path[depth + 1 :]) for key in _ANSWER_KEYS]
    passages = [(*offset_path[:level], key) for level in range(depth, -1, -1) for key in _PASSAGE_KEYS]
    for answer in filter(row.get, answers):
        for passage in filter(row.get, passages):
            if row[passage].startswith(row[answer], start):
                return answer, passage
    return (), ()


def _translate_with_spans(text: str, spans: list[Span], translate: Translate, place: str) -> tuple[str, list[Span]]:
    """A text's translation, and where each span is in it. Spans may overlap and tags may not, so they are cut up."""
    edges = sorted({0, len(text), *(edge for span in spans for edge in span)})
    numbers = {edge: number for number, edge in enumerate(edges)}
    pieces_of = [range(numbers[start], numbers[end]) for start, end in spans]
    tag_ids = {piece: id for id, piece in enumerate(sorted(set().union(*pieces_of)))}
    unit: Unit = []
    for piece, (start, end) in enumerate(pairwise(edges)):
        part = text[start:end]
        unit += [Tag("open", tag_ids[piece]), part, Tag("close", tag_ids[piece])] if piece in tag_ids else [part]

    translation = translate(merge(unit), place)
    positions = {}
    length = 0
    for item in translation:
        if isinstance(item, str):
            length += len(item)
        else:
            positions[item] = length
    new_text = text_of(translation)
    stretches = {piece: (positions[Tag("open", id)], positions[Tag("close", id)]) for piece, id in tag_ids.items()}
    return new_text, [_around(new_text, [stretches[piece] for piece in pieces]) for pieces in pieces_of]


def _around(text: str, stretches: list[Span]) -> Span:
    """The span that takes in all of these that have words, without white space at its ends."""
    filled = [(start, end) for start, end in stretches if text[start:end].strip()]
    if not filled:
        return 0, 0
    start = min(start for start, _ in filled)
    end = max(end for _, end in filled)
    inside = text[start:end]
    return end - len(inside.lstrip()), start + len(inside.rstrip())
