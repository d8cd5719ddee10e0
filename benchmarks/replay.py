"""The `tonle` command with an engine that takes no time: `python -m benchmarks.replay serve ...`.

CTranslate2 translates each source once, and from then on its answer is replayed from memory. What remains is the time
of everything around the engine, which bounds Tonle's speed on any device.
"""

from typing import Any

import ctranslate2
from msgspec import Struct

from service.cli.main import main

_RealTranslator = ctranslate2.Translator


class Recorded(Struct):
    hypotheses: list[list[str]]
    scores: list[float]
    attention: list[Any]


class ReplayingTranslator:
    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._translator = _RealTranslator(*arguments, **options)
        self._recordings: dict[object, dict[str, Recorded]] = {}
        self._scorings: dict[str, Any] = {}

    def translate_batch(self, batch: list[list[str]], *prefixes: Any, **options: Any) -> list[Recorded]:
        way = tuple(options.get(name) for name in ("beam_size", "no_repeat_ngram_size", "return_attention", "use_vmap"))
        recorded = self._recordings.setdefault(way, {})
        length = options.get("max_input_length")  # without the keys of a shortlist
        sources = ["".join(tokens[:length]) for tokens in batch]
        try:
            return [recorded[source] for source in sources]
        except KeyError:
            results = self._translator.translate_batch(batch, *prefixes, **options)
            for source, result in zip(sources, results, strict=True):
                recorded[source] = Recorded(result.hypotheses, result.scores, result.attention)
            return [recorded[source] for source in sources]

    def score_batch(self, sources: list[list[str]], targets: list[list[str]], **options: Any) -> list[Any]:
        keys = ["".join(source + target) for source, target in zip(sources, targets, strict=True)]
        if not all(key in self._scorings for key in keys):
            self._scorings.update(zip(keys, self._translator.score_batch(sources, targets, **options), strict=True))
        return [self._scorings[key] for key in keys]


if __name__ == "__main__":
    ctranslate2.Translator = ReplayingTranslator
    main()
