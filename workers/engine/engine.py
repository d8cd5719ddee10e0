"""One loaded model: a batch of segments in, one reply for each out."""

import logging
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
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
_MOST_SAMPLED = 1024  # on a GPU, top-p sampling cannot take a whole vocabulary


class Engine:
    """Thread-safe: each calling thread gets a replica of its own."""

    def __init__(self, folder: Path, placement: Placement, name: str | None = None) -> None:
        manifest = read_manifest(folder)
        self.manifest, self.placement = msgspec.structs.replace(manifest, name=name or manifest.name), placement
        try:
            self.codec = Codec(folder, manifest)
            targets = {direction.target for direction in manifest.directions if direction.shortlist}
            self._shortlist = Shortlist(self.codec.vocabulary, targets) if targets else None
            self._translator = _load(folder, placement, self._shortlist)
        except (OSError, RuntimeError, ValueError, MemoryError) as error:
            raise ModelError(
                f"Cannot load {folder}: {error}. If it is damaged, delete it and convert again."
            ) from error
        self.tokenizer, self._preparers = self.codec.tokenizer, Preparers(placement.preparers)
        self._probes = [DecodingOptions(*pair) for pair in self.manifest.pairs[:2]]

    def warm_up(self) -> None:
        """On a GPU the first batches compile kernels and allocate memory, which no caller should wait for."""
        self.check()
        decoding = self._probes[0]
        if self.placement.device == "cuda":
            decodings = [
                decoding,
                DecodingOptions(decoding.source, decoding.target, self.manifest.search.beam_size),
            ] * self.placement.replicas
            with ThreadPoolExecutor(self.placement.replicas) as threads:
                list(threads.map(partial(self.translate, ["Hello, this is a sentence."] * 64), decodings))
        if self._shortlist:
            # Lists that name every piece must change nothing. This would show a CTranslate2 that reads them otherwise.
            frame = self.codec.frame(decoding.source, decoding.target)
            search = partial(self._search, [self.codec.encode("hello", frame)], frame, decoding)
            if abs(search([])[0].scores[0] - search(self._shortlist.all_keys())[0].scores[0]) > 0.05:
                log.warning("This CTranslate2 cannot limit %s's output vocabulary, so it is slower", self.manifest.name)
                self._shortlist = None

    def check(self) -> None:
        """Translate a word, which raises if the model cannot run."""
        for decoding in self._probes:
            self.translate(["Hello"], decoding)

    def translate(self, texts: list[str], decoding: DecodingOptions) -> list[Hypothesis]:
        started, frame = time.perf_counter(), self.codec.frame(decoding.source, decoding.target)
        hypotheses = [Hypothesis("", "too_long")] * len(texts)
        longest = self.manifest.max_tokens * _MOST_CHARACTERS_A_TOKEN
        fitting = {index: text for index, text in enumerate(texts) if len(text) <= longest}
        prepared = self._preparers.prepare([*fitting.values()], frame.direction.prepare)
        encoded = {index: self.codec.encode(text, frame) for index, text in zip(fitting, prepared, strict=True)}
        sources = {index: tokens for index, tokens in encoded.items() if len(tokens) <= self.manifest.max_tokens}
        if not sources:
            return hypotheses

        batch = list(sources.values())
        limited = frame.direction.shortlist and not (decoding.full_vocabulary or decoding.temperature)
        keys = self._shortlist.keys(prepared, decoding.target) if self._shortlist and limited else []
        tokenized = time.perf_counter()
        results = self._search(batch, frame, decoding, keys)
        mixed_up = decoding.align and decoding.width > 1 and len(batch) > 1 and not frame.forced
        first_rows = self._first_attention_rows(batch) if mixed_up else [None] * len(batch)
        searched = time.perf_counter()
        for (index, tokens), result, first_row in zip(sources.items(), results, first_rows, strict=True):
            hypotheses[index] = self._reply(texts[index], tokens, result, first_row, frame, decoding)
        written = sum(len(result.hypotheses[0]) for result in results)
        self._count(batch, written, [started, tokenized, searched, time.perf_counter()])
        return hypotheses

    def _search(self, batch: list[list[str]], frame: Frame, decoding: DecodingOptions, keys: list[str]) -> Any:
        longest, candidates = max(batch, key=len), min(len(self.codec.vocabulary), _MOST_SAMPLED)
        sampling = {
            "sampling_topk": candidates,
            "sampling_topp": decoding.top_p,
            "sampling_temperature": decoding.temperature,
        }
        # A loop holds up its whole batch, so it is stopped early and reported as unfinished.
        cap = ceil(self.manifest.search.length_ratio * (len(longest) - len(frame.tail))) + 16
        return self._translator.translate_batch(
            [tokens + keys if tokens is longest else tokens for tokens in batch],
            [frame.forced] * len(batch) if frame.forced else None,
            use_vmap=bool(keys),
            max_input_length=len(longest),  # cuts off the keys, and nothing else
            **(sampling if decoding.temperature else {}),
            beam_size=1 if decoding.temperature else decoding.width,
            # With a length penalty, CTranslate2 stops once enough hypotheses have ended, though the best may still be
            # running. Without one it waits for the best as well, and `_rank` applies the penalty afterwards.
            length_penalty=0,
            num_hypotheses=decoding.width,
            no_repeat_ngram_size=(12 if self.manifest.tokenizer.kind == "bytes" else 3) if decoding.no_repeats else 0,
            min_decoding_length=len(frame.forced) + 1,
            max_decoding_length=min(self.manifest.max_tokens, cap),
            disable_unk=True,
            return_end_token=True,
            return_scores=True,
            return_attention=decoding.align,
        )

    def _first_attention_rows(self, batch: list[list[str]]) -> list[Any]:
        """Batched beam search gives each sentence another one's first row, so that step is run again."""
        results = self._translator.translate_batch(batch, beam_size=1, max_decoding_length=1, return_attention=True)
        return [result.attention[0][0] for result in results]

    def _reply(
        self, source: str, read: list[str], result: Any, first_row: Any, frame: Frame, decoding: DecodingOptions
    ) -> Hypothesis:
        hypotheses, scores = result.hypotheses, result.scores
        best, *others = self._rank(hypotheses, scores)
        text, status = self.codec.decode(hypotheses[best], frame)
        decoded = (self.codec.decode(hypotheses[other], frame) for other in others if decoding.alternatives)
        alternatives = tuple(dict.fromkeys(other for other, state in decoded if state == "ok" and other != text))
        alignment = None
        if decoding.align and status == "ok":
            attention = result.attention[best]
            attention[0] = first_row or attention[0]
            rows, columns = slice(len(frame.forced), -1), slice(len(frame.head), len(read) - len(frame.tail))
            weights = np.array([row[columns] for row in attention[rows]])  # the longest sentence's rows cover its keys
            alignment = align(source, read[columns], text, hypotheses[best][rows], weights)
        return Hypothesis(
            text, status, scores[best] / len(hypotheses[best]), alternatives[: decoding.alternatives], alignment
        )

    def _rank(self, hypotheses: list[list[str]], scores: list[float]) -> list[int]:
        """Best first. If the likeliest is unfinished, the shorter ones are cut-offs and cannot stand in for it."""
        search = self.manifest.search
        finished = [index for index, tokens in enumerate(hypotheses) if tokens[-1] == self.manifest.tokens.end]
        if 0 not in finished:
            return [0]
        return sorted(
            finished, key=lambda i: -scores[i] / (search.length_offset + len(hypotheses[i])) ** search.length_penalty
        )

    def _count(self, batch: list[list[str]], written: int, moments: list[float]) -> None:
        name, read = self.manifest.name, sum(map(len, batch))
        metrics.sentences.labels(name).inc(len(batch))
        metrics.batch_size.labels(name).observe(len(batch))
        metrics.busy.labels(name).inc(moments[-1] - moments[0])
        for kind, count in (
            ("source", read),
            ("target", written),
            ("padding", len(batch) * max(map(len, batch)) - read),
        ):
            metrics.tokens.labels(name, kind).inc(count)
        for stage, (start, end) in zip(("tokenize", "inference", "decode"), pairwise(moments), strict=True):
            metrics.stages[stage].observe(end - start)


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
