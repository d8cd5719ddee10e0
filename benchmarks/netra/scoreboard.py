"""Has contenders take turns at a load, and keeps a row of figures for each."""

import statistics
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks.baselines.model_text import ModelText
from benchmarks.interfaces import Timed
from benchmarks.netra.sentences import SourceSentences, spread

TimedTranslation = Callable[[list[str]], Timed]


class Contender(NamedTuple):
    translate: TimedTranslation
    # For those so slow that less of a load gives a steady figure.
    most_turns: int | None = None
    most_sentences: int | None = None  # in a turn
    wording: Callable[[str], str] = str  # what of a translation must be as expected


def fastest(choices: list[Any], trial: Callable[[Any], Timed]) -> Any:
    """The choice that takes the least time in the trial."""
    if len(choices) == 1:
        return choices[0]
    return min(choices, key=lambda choice: trial(choice).seconds)


def percentiles(latencies: list[float]) -> dict[str, float]:
    """In milliseconds."""
    if not latencies:
        return {}
    return {f"p{rank}": float(np.percentile(latencies, rank)) * 1000 for rank in (50, 95, 99)}


class Scoreboard:
    """The rows of one model, for one target and one way of searching."""

    def __init__(self, text: ModelText, target: str, mode: str) -> None:
        self.rows: list[dict[str, Any]] = []
        self.sentences = SourceSentences(text, target)
        self._target = target
        self._mode = mode
        self._source_tokens = cache(lambda source: len(text.encode(source, target)))
        self._output_tokens = cache(partial(text.output_tokens, target=target))

    def compare(self, measure: str, turns: list[list[str]], contenders: dict[str, Contender]) -> None:
        """Give each turn's texts to one contender after another."""
        sources: dict[str, list[str]] = {name: [] for name in contenders}
        runs: dict[str, list[Timed]] = {name: [] for name in contenders}
        for texts in turns:
            for name, contender in contenders.items():
                if len(runs[name]) == contender.most_turns:
                    continue
                taken = spread(texts, contender.most_sentences or len(texts))
                sources[name] += taken
                runs[name].append(contender.translate(taken))
        for name, contender in contenders.items():
            self.add(measure, name, self._figures(sources[name], runs[name], contender.wording))

    def add(self, measure: str, name: str, figures: dict[str, float]) -> None:
        row = {"measure": measure, "target": self._target, "mode": self._mode, "contender": name}
        row |= {figure: round(value, 3) for figure, value in figures.items()}
        self.rows.append(row)
        print(row, flush=True)

    def _figures(self, sources: list[str], runs: list[Timed], wording: Callable[[str], str]) -> dict[str, float]:
        translations = [translation for run in runs for translation in run.translations]
        latencies = [latency for run in runs for latency in run.latencies]
        rate = 1 / statistics.median(run.seconds / len(run.translations) for run in runs)
        output_tokens = statistics.fmean(map(self._output_tokens, translations))
        as_expected = statistics.fmean(
            wording(translation) == wording(self.sentences.expected[source])
            for source, translation in zip(sources, translations, strict=True)
        )
        return {
            "sentences_a_second": rate,
            "tokens_a_second": output_tokens * rate,
            "source_tokens": statistics.fmean(map(self._source_tokens, sources)),
            "output_tokens": output_tokens,
            **percentiles(latencies),
            "as_expected": as_expected,
        }
