"""One loaded model: a batch of segments in, a hypothesis for each out."""

import logging
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any

import ctranslate2
import msgspec
import numpy as np

from tonle import metrics
from tonle.errors import ModelError
from tonle.models.backend import DecodingOptions, Hypothesis
from tonle.models.manifest import read_manifest
from workers.engine.alignment import align
from workers.engine.codec import Codec, Frame
from workers.engine.devices import Placement
from workers.engine.preparers import Preparers
from workers.engine.shortlist import Shortlist

log = logging.getLogger(__name__)

# No token is this long on average, so longer text is refused before its preparation can use much memory.
_MOST_CHARACTERS_A_TOKEN = 16
_MOST_SAMPLED = 1024  # CTranslate2's limit for top-p sampling on a GPU
# These are judgements.
_SPARE_OUTPUT_TOKENS = 16  # a very short source may need many times its length
_REPEAT_TOKENS = 3  # the phrase that `no_repeats` forbids to come twice
_REPEAT_BYTES = 12  # the same, for a model that writes bytes
_SCORE_TOLERANCE = 0.05  # between two searches that should differ only by rounding
_WARM_UP_BATCH = ["Hello, this is a sentence."] * 64


class Engine:
    """Thread-safe: each calling thread gets a replica of its own."""

    def __init__(self, folder: Path, placement: Placement, name: str | None = None) -> None:
        manifest = read_manifest(folder)
        self.manifest = msgspec.structs.replace(manifest, name=name or manifest.name)
        self.placement = placement
        try:
            self.codec = Codec(folder, manifest)
            targets = {direction.target for direction in manifest.directions if direction.shortlist}
            self._shortlist = Shortlist(self.codec.vocabulary, targets) if targets else None
            self._translator = _load(folder, placement, self._shortlist)
        except (OSError, RuntimeError, ValueError, MemoryError) as error:
            raise ModelError(
                f"Cannot load {folder}: {error}. If it is damaged, delete it and convert again."
            ) from error
        self.tokenizer = self.codec.tokenizer
        self._preparers = Preparers(placement.preparers)
        self._probes = [DecodingOptions(source, target) for source, target in self.manifest.pairs[:2]]

    def warm_up(self) -> None:
        """Run the first batches. On a GPU they compile kernels and allocate memory, which no caller should wait for."""
        self.check()
        greedy = self._probes[0]
        if self.placement.device == "cuda":
            beam = msgspec.structs.replace(greedy, beam_size=self.manifest.search.beam_size)
            with ThreadPoolExecutor(self.placement.replicas) as threads:
                list(threads.map(partial(self.translate, _WARM_UP_BATCH), [greedy, beam] * self.placement.replicas))
        if self._shortlist and not self._shortlist_works(self._shortlist, greedy):
            log.warning("This CTranslate2 cannot limit %s's output vocabulary, so it is slower", self.manifest.name)
            self._shortlist = None

    def check(self) -> None:
        """Translate a word, which raises if the model cannot run."""
        for decoding in self._probes:
            self.translate(["Hello"], decoding)

    def translate(self, texts: list[str], decoding: DecodingOptions) -> list[Hypothesis]:
        """Translate one batch. A segment that is too long for the model is left out of it, and marked so."""
        started = time.perf_counter()
        frame = self.codec.frame(decoding.source, decoding.target)
        hypotheses = [Hypothesis("", "too_long")] * len(texts)
        most_characters = self.manifest.max_tokens * _MOST_CHARACTERS_A_TOKEN
        fitting = {index: text for index, text in enumerate(texts) if len(text) <= most_characters}
        prepared = self._preparers.prepare(list(fitting.values()), frame.direction.prepare)
        encoded = {index: self.codec.encode(text, frame) for index, text in zip(fitting, prepared, strict=True)}
        sources = {index: tokens for index, tokens in encoded.items() if len(tokens) <= self.manifest.max_tokens}
        if not sources:
            return hypotheses
        batch = list(sources.values())
        keys = self._shortlist_keys(prepared, frame, decoding)
        tokenized = time.perf_counter()

        results = self._search(batch, frame, decoding, keys)
        first_rows = self._first_attention_rows(batch, frame, decoding)
        searched = time.perf_counter()

        for (index, tokens), result, first_row in zip(sources.items(), results, first_rows, strict=True):
            hypotheses[index] = self._hypothesis(texts[index], tokens, result, first_row, frame, decoding)
        seconds = {
            "tokenize": tokenized - started,
            "inference": searched - tokenized,
            "decode": time.perf_counter() - searched,
        }
        self._count(batch, results, seconds)
        return hypotheses

    def _shortlist_keys(self, prepared: list[str], frame: Frame, decoding: DecodingOptions) -> list[str]:
        """The tokens that limit this batch's output vocabulary, if it is to be limited."""
        if not self._shortlist or not frame.direction.shortlist or decoding.full_vocabulary or decoding.temperature:
            return []
        return self._shortlist.keys(prepared, decoding.target)

    def _shortlist_works(self, shortlist: Shortlist, decoding: DecodingOptions) -> bool:
        """Whether lists that name every piece change nothing. If they do, this CTranslate2 reads them otherwise."""
        frame = self.codec.frame(decoding.source, decoding.target)
        batch = [self.codec.encode("hello", frame)]
        (unlimited,) = self._search(batch, frame, decoding, [])
        (limited,) = self._search(batch, frame, decoding, shortlist.all_keys())
        return not abs(unlimited.scores[0] - limited.scores[0]) > _SCORE_TOLERANCE

    def _search(self, batch: list[list[str]], frame: Frame, decoding: DecodingOptions, keys: list[str]) -> Any:
        """Call CTranslate2."""
        longest = max(batch, key=len)
        options: dict[str, Any] = {"beam_size": decoding.width}
        if decoding.temperature:
            options = {
                "beam_size": 1,
                "sampling_topk": min(len(self.codec.vocabulary), _MOST_SAMPLED),
                "sampling_topp": decoding.top_p,
                "sampling_temperature": decoding.temperature,
            }
        if decoding.no_repeats:
            writes_bytes = self.manifest.tokenizer.kind == "bytes"
            options["no_repeat_ngram_size"] = _REPEAT_BYTES if writes_bytes else _REPEAT_TOKENS
        # A loop holds up its whole batch, so it is stopped early and reported as unfinished.
        source_tokens = len(longest) - len(frame.tail)
        most_tokens = ceil(self.manifest.search.length_ratio * source_tokens) + _SPARE_OUTPUT_TOKENS
        return self._translator.translate_batch(
            [tokens + keys if tokens is longest else tokens for tokens in batch],
            [frame.forced] * len(batch) if frame.forced else None,
            use_vmap=bool(keys),
            max_input_length=len(longest),  # cuts off the keys, and nothing else
            # With a length penalty, CTranslate2 stops once enough hypotheses have ended, though the best may still be
            # running. Without one it waits for the best as well, and `_rank` applies the penalty afterwards.
            length_penalty=0,
            num_hypotheses=decoding.width,
            min_decoding_length=len(frame.forced) + 1,
            max_decoding_length=min(self.manifest.max_tokens, most_tokens),
            disable_unk=True,
            return_end_token=True,
            return_scores=True,
            return_attention=decoding.align,
            **options,
        )

    def _first_attention_rows(self, batch: list[list[str]], frame: Frame, decoding: DecodingOptions) -> list[Any]:
        """Each sentence's attention at its first step, or None where the search's own is right or not needed.

        Batched beam search gives each sentence another one's first row, so that step is run again.
        """
        if not decoding.align or decoding.width == 1 or len(batch) == 1 or frame.forced:
            return [None] * len(batch)
        results = self._translator.translate_batch(batch, beam_size=1, max_decoding_length=1, return_attention=True)
        return [result.attention[0][0] for result in results]

    def _hypothesis(
        self,
        source: str,
        source_tokens: list[str],
        result: Any,
        first_row: Any,
        frame: Frame,
        decoding: DecodingOptions,
    ) -> Hypothesis:
        """The best of CTranslate2's results for one segment, as text."""
        outputs = result.hypotheses
        scores = result.scores
        best, *others = self._rank(outputs, scores)
        text, status = self.codec.decode(outputs[best], frame)
        alternatives: tuple[str, ...] = ()
        if decoding.alternatives:
            decoded = (self.codec.decode(outputs[other], frame) for other in others)
            distinct = dict.fromkeys(other for other, other_status in decoded if other_status == "ok" and other != text)
            alternatives = tuple(distinct)[: decoding.alternatives]
        alignment = None
        if decoding.align and status == "ok":
            attention = result.attention[best]
            attention[0] = first_row or attention[0]
            # Without the markers, the end token, and the keys that follow the longest sentence.
            rows = slice(len(frame.forced), -1)
            columns = slice(len(frame.head), len(source_tokens) - len(frame.tail))
            weights = np.array([row[columns] for row in attention[rows]])
            alignment = align(source, source_tokens[columns], text, outputs[best][rows], weights)
        return Hypothesis(text, status, scores[best] / len(outputs[best]), alternatives, alignment)

    def _rank(self, outputs: list[list[str]], scores: list[float]) -> list[int]:
        """The finished outputs' indices, best first.

        If the likeliest is unfinished, it alone is given: the shorter ones are cut-offs and cannot stand in for it.
        """
        search = self.manifest.search
        finished = [index for index, tokens in enumerate(outputs) if tokens[-1] == self.manifest.tokens.end]
        if 0 not in finished:
            return [0]

        def cost(index: int) -> float:
            penalty: float = (search.length_offset + len(outputs[index])) ** search.length_penalty
            return -scores[index] / penalty

        return sorted(finished, key=cost)

    def _count(self, batch: list[list[str]], results: Any, seconds_by_stage: dict[str, float]) -> None:
        name = self.manifest.name
        source_tokens = sum(map(len, batch))
        padded_tokens = len(batch) * max(map(len, batch))
        metrics.sentences.labels(name).inc(len(batch))
        metrics.batch_size.labels(name).observe(len(batch))
        metrics.tokens.labels(name, "source").inc(source_tokens)
        metrics.tokens.labels(name, "target").inc(sum(len(result.hypotheses[0]) for result in results))
        metrics.tokens.labels(name, "padding").inc(padded_tokens - source_tokens)
        metrics.busy.labels(name).inc(sum(seconds_by_stage.values()))
        for stage, seconds in seconds_by_stage.items():
            metrics.stages[stage].observe(seconds)


def _load(folder: Path, placement: Placement, shortlist: Shortlist | None) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        # The rules are made afresh and not kept in the folder, where they would mislead other users of CTranslate2.
        for file in folder.resolve().iterdir():
            if file.name != "vmap.txt":
                Path(scratch, file.name).symlink_to(file)
        if shortlist:
            Path(scratch, "vmap.txt").write_bytes(shortlist.rules())
        return ctranslate2.Translator(
            scratch,
            placement.device,
            device_index=placement.indices,
            compute_type=placement.compute_type,
            inter_threads=placement.replicas_each,
            intra_threads=placement.threads,
        )
