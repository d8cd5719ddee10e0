"""The sentences of the loads. All are the stand-in's, since it translates no others."""

from itertools import cycle, islice

from benchmarks.baselines.model_text import ModelText
from tests.standin.pairs import pairs

_SHORT_WORDS = 12  # the most that a sentence has in Netra's own benchmark


class SourceSentences:
    """The sentences to translate into one target."""

    def __init__(self, text: ModelText, target: str) -> None:
        self.expected: dict[str, str] = {}
        self.short: list[str] = []
        for english, khmer in pairs():
            source, translation = (english, khmer) if target == "km" else (khmer, english)
            self.expected[source] = translation
            if len(english.split()) <= _SHORT_WORDS:
                self.short.append(source)
        self.all = list(self.expected)

        def tokens_both_ways(source: str) -> int:
            return len(text.encode(source, target)) + text.output_tokens(self.expected[source], target)

        # The longest come near the 30 tokens each way that news has in Netra's tokenizer.
        self.longest_first = sorted(self.all, key=tokens_both_ways, reverse=True)


def spread(texts: list[str], count: int) -> list[str]:
    """At most `count` texts, taken at even steps. Neighbours come from one template, and so are alike in length."""
    count = min(count, len(texts))
    return [texts[index * len(texts) // count] for index in range(count)]


def repeated(texts: list[str], count: int) -> list[str]:
    """`count` texts, going round them as often as it takes."""
    return list(islice(cycle(texts), count))


def sample(texts: list[str], count: int) -> list[str]:
    """`count` texts that are like the whole in length, whether that is fewer than there are or more."""
    return repeated(spread(texts, count), count)
