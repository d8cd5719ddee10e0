"""Work that asks models as it goes, written as generators, so that the asks of many sentences share their batches."""

from collections.abc import Generator, Iterable
from typing import NamedTuple, TypeVar

from tonle.models.backend import DecodingOptions, Hypothesis, Model

T = TypeVar("T")


class SegmentRequest(NamedTuple):
    model: Model
    decoding: DecodingOptions
    text: str


Steps = Generator[list[SegmentRequest], list[Hypothesis], T]


def together(works: Iterable[Steps[T]]) -> Steps[list[T]]:
    results: dict[int, T] = {}
    running: list[tuple[int, Steps[T], list[Hypothesis] | None]] = [
        (index, work, None) for index, work in enumerate(works)
    ]
    while True:
        waiting = []
        asks: list[SegmentRequest] = []
        for index, work, hypotheses in running:
            try:
                asked = work.send(hypotheses)  # type: ignore[arg-type]
            except StopIteration as end:
                results[index] = end.value
            else:
                waiting.append((index, work, len(asks), len(asks) + len(asked)))
                asks += asked
        if not waiting:
            return [results[index] for index in range(len(results))]
        answers = yield asks
        running = [(index, work, answers[first:last]) for index, work, first, last in waiting]
