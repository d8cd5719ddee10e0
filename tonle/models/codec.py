"""Between text and one model's tokens. It runs in the process that sends the text, so it scales with the senders."""

import re
import time
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from tonle import metrics
from tonle.models.alignment import align
from tonle.models.backend import (
    ANYONE,
    Batching,
    Caller,
    DecodingOptions,
    EncodedSegment,
    Hypothesis,
    HypothesisStatus,
    ModelOutput,
    SearchResult,
)
from tonle.models.manifest import Direction, Manifest
from tonle.models.tokenizer import Tokenizer, decode
from tonle.tasks import off_loop
from tonle.text.khmer.khmer_spelling import respeller
from tonle.text.preparation import prepare, prepare_all
from tonle.text.scripts import foreign_words, script_of

# Tokens that are no text: <2km>, <unk>, Marian's >>fra<< and fairseq's padding words, but not a byte such as <0x41>.
_CONTROL = re.compile(r"<(?!0x..>)[^<>]+>|>>\w+<<|madeupword\d+")
# No token is this long on average, so longer text is refused before its preparation can use much memory.
_MOST_CHARACTERS_A_TOKEN = 16
_TOO_LONG = Hypothesis("", "too_long")


class Frame(NamedTuple):
    """The tokens around a source, and at the start of its translation."""

    direction: Direction
    head: list[str]
    tail: list[str]
    forced: list[str]


def control_tokens(vocabulary: list[str]) -> list[str]:
    return list(filter(_CONTROL.fullmatch, vocabulary))


def uses_shortlist(direction: Direction, decoding: DecodingOptions) -> bool:
    """Whether the output may have only the target's script, and what spells the source's own words."""
    # A label is forced on the output, which CTranslate2 garbles when the list changes between calls.
    needs_every_token = decoding.full_vocabulary or decoding.temperature or decoding.label
    return bool(direction.shortlist) and not needs_every_token


class Codec:
    def __init__(self, manifest: Manifest, tokenizer: Tokenizer, controls: Collection[str]) -> None:
        self.manifest = manifest
        self.tokenizer = tokenizer
        self.controls = list(controls)
        self.frame = lru_cache(maxsize=1024)(self._frame)
        self._respell = respeller(tokenizer.can_spell)
        self._keymap = str.maketrans(manifest.keymap)
        self._not_text = frozenset([*controls, *manifest.languages.values()])

    def honoured(self, decoding: DecodingOptions) -> DecodingOptions:
        """The options as the model takes them. CTranslate2 takes all."""
        return decoding

    def encode(self, texts: list[str], decoding: DecodingOptions) -> dict[int, EncodedSegment]:
        """The segments by their positions, without those that are too long for the model."""
        started = time.perf_counter()
        frame = self.frame(decoding.source, decoding.target, decoding.label)
        limited_to = script_of(decoding.target) if uses_shortlist(frame.direction, decoding) else None
        most_tokens = self.manifest.max_tokens
        most_characters = most_tokens * _MOST_CHARACTERS_A_TOKEN
        short = {position: text for position, text in enumerate(texts) if len(text) <= most_characters}
        segments = {}
        sources = prepare_all([*short.values()], frame.direction.prepare, self._respell)
        for position, prepared in zip(short, sources, strict=True):
            tokens = self.tokens_of(prepared, frame)
            if len(tokens) <= most_tokens:
                words = " ".join(foreign_words(prepared.lower(), limited_to)) if limited_to else ""
                segments[position] = EncodedSegment(tokens, words)
        metrics.stages["tokenize"].observe(time.perf_counter() - started)
        return segments

    def decode(
        self,
        texts: list[str],
        segments: dict[int, EncodedSegment],
        results: list[SearchResult],
        decoding: DecodingOptions,
    ) -> list[Hypothesis]:
        """A hypothesis for each text, given the segments that `encode` made of them and the engine's results."""
        started = time.perf_counter()
        frame = self.frame(decoding.source, decoding.target, decoding.label)
        hypotheses = [_TOO_LONG] * len(texts)
        for (position, segment), result in zip(segments.items(), results, strict=True):
            hypotheses[position] = self._hypothesis(texts[position], segment, result, frame, decoding)
        metrics.stages["decode"].observe(time.perf_counter() - started)
        return hypotheses

    def tokens_of(self, prepared: str, frame: Frame) -> list[str]:
        """The tokens that the model reads for a prepared text."""
        tokens = self.tokenizer.encode(prepared)
        if not self._not_text.isdisjoint(tokens):  # a marker such as <2km> that a user typed must not steer the model
            unknown = self.manifest.tokens.unknown
            tokens = [unknown if token in self._not_text else token for token in tokens]
        return frame.head + tokens + frame.tail

    def text_of(self, tokens: list[str], frame: Frame) -> tuple[str, HypothesisStatus]:
        """The text of the tokens that the model wrote, and whether it is sound."""
        finished = tokens[-1] == self.manifest.tokens.end
        status: HypothesisStatus = "ok" if finished else "unfinished"
        tokens = tokens[len(frame.forced) : -1 if finished else None]
        if not self._not_text.isdisjoint(tokens):
            tokens = [token for token in tokens if token not in self._not_text]
            status = "garbled" if finished else status
        text = decode(tokens)
        if self._keymap:
            text = text.translate(self._keymap)
        return prepare(text, frame.direction.finish), status

    def _hypothesis(
        self, source: str, segment: EncodedSegment, result: SearchResult, frame: Frame, decoding: DecodingOptions
    ) -> Hypothesis:
        if result.error:
            return Hypothesis(result.error, "failed")
        best = result.outputs[0]
        text, status = self.text_of(best, frame)
        if result.invented and result.invented[0] == 0 and status == "ok":
            status = "invented"
        alternatives = self._alternatives(text, result, frame)[: decoding.alternatives] if decoding.alternatives else ()
        alignment = None
        if result.attention and status == "ok":
            source_tokens = segment.tokens[len(frame.head) : len(segment.tokens) - len(frame.tail)]
            alignment = align(source, source_tokens, text, best[len(frame.forced) : -1], result.attention)
        return Hypothesis(text, status, result.scores[0], alternatives, alignment)

    def _alternatives(self, best: str, result: SearchResult, frame: Frame) -> tuple[Hypothesis, ...]:
        """The other outputs that are sound, each text once."""
        distinct: dict[str, Hypothesis] = {}
        for rank in range(1, len(result.outputs)):
            text, status = self.text_of(result.outputs[rank], frame)
            if status == "ok" and rank not in result.invented and text != best:
                distinct.setdefault(text, Hypothesis(text, score=result.scores[rank]))
        return tuple(distinct.values())

    def _frame(self, source: str, target: str, label: str = "") -> Frame:
        direction = self.manifest.direction(source, target)
        source_token = self.manifest.languages.get(source, "")
        target_token = self.manifest.languages.get(target, "")

        def fill(template: str) -> str:
            return template.replace("{source}", source_token).replace("{target}", target_token)

        head = [*map(fill, direction.before), *self._leading_tokens(fill(direction.prefix))]
        head += self._leading_tokens(prepare(label, direction.prepare))
        forced = [*map(fill, direction.forced), *self._leading_tokens(label)]
        return Frame(direction, head, [*map(fill, direction.after)], forced)

    def _leading_tokens(self, text: str) -> list[str]:
        """The tokens of a text that a space parts from what follows."""
        if not text:
            return []
        if self.manifest.tokenizer.kind == "bytes":
            text += " "  # SentencePiece marks this space on the next word. Bytes need it spelled out
        return self.tokenizer.encode(text)


class TokenizingModel:
    """A `Model` made of a codec in this process, and an engine anywhere."""

    def __init__(self, codec: Codec, engine: Batching) -> None:
        self.codec = codec
        self.engine = engine

    @property
    def manifest(self) -> Manifest:
        return self.codec.manifest

    @property
    def tokenizer(self) -> Tokenizer:
        return self.codec.tokenizer

    @property
    def capacity(self) -> int:
        return self.engine.capacity

    @property
    def device(self) -> str:
        return self.engine.device

    async def translate(self, texts: list[str], decoding: DecodingOptions, caller: Caller = ANYONE) -> ModelOutput:
        codec = self.codec
        decoding = codec.honoured(decoding)
        size = sum(map(len, texts))
        segments = await off_loop(size, codec.encode, texts, decoding)
        output = await self.engine.submit(list(segments.values()), decoding, caller)
        hypotheses = await off_loop(size, codec.decode, texts, segments, output.results, decoding)
        return ModelOutput(hypotheses, output.inference_seconds)
