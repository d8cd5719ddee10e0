"""One loaded model: a batch of tokenized segments in, the search's result for each out."""

import json
import logging
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import ceil, inf
from pathlib import Path
from typing import Any

import ctranslate2
import msgspec
import numpy as np

from tonle import metrics
from tonle.errors import ModelError
from tonle.models.backend import DecodingOptions, EncodedSegment, Hypothesis, SearchResult
from tonle.models.codec import Codec, Frame, control_tokens, uses_shortlist
from tonle.models.manifest import read_manifest
from workers.engine.devices import Placement
from workers.engine.invention import PriorScorer, limit_for
from workers.engine.shortlist import Shortlist

log = logging.getLogger(__name__)

NOT_FINITE = "NonFiniteScore"  # the error of a segment for which the model computed NaN or infinity
# The lowest float16. On a GPU, CTranslate2's top-k gives its type's lowest number in place of NaN (ops/topk_gpu.cu).
_OVERFLOWED_SCORE = -65504.0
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
            self.vocabulary = _read_vocabulary(folder)
            tokenizer = manifest.load_tokenizer((folder / manifest.tokenizer.file).read_bytes())
            targets = {direction.target for direction in manifest.directions if direction.shortlist}
            self._shortlist = Shortlist(self.vocabulary, targets) if targets else None
            self._translator = _load(folder, placement, self._shortlist)
        except (OSError, RuntimeError, ValueError, MemoryError) as error:
            raise ModelError(
                f"Cannot load {folder}: {error}. If it is damaged, delete it and convert again."
            ) from error
        self.codec = Codec(self.manifest, tokenizer, control_tokens(self.vocabulary))
        self._scorer = PriorScorer(self._translator, placement.batch_tokens, manifest.tokens.unknown)
        self._metrics = metrics.EngineMetrics(self.manifest.name)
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
        """Translate a word, which raises if the model cannot run or its scores are not finite."""
        for decoding in self._probes:
            frame = self.codec.frame(decoding.source, decoding.target)
            segment = EncodedSegment(self.codec.tokens_of("hello", frame), "")  # preparing would load Khmer's model
            require_finite(self.codec.decode(["hello"], {0: segment}, self.search([segment], decoding), decoding))

    def translate(self, texts: list[str], decoding: DecodingOptions) -> list[Hypothesis]:
        """Translate texts as one batch, in this thread. It is for checking the model: callers go through a batcher."""
        segments = self.codec.encode(texts, decoding)
        results = self.search(list(segments.values()), decoding) if segments else []
        return self.codec.decode(texts, segments, results, decoding)

    def search(self, segments: list[EncodedSegment], decoding: DecodingOptions) -> list[SearchResult]:
        """Run one batch."""
        started = time.perf_counter()
        frame = self.codec.frame(decoding.source, decoding.target, decoding.label)
        batch = [segment.tokens for segment in segments]
        keys = []
        if self._shortlist and uses_shortlist(frame.direction, decoding):
            words = " ".join([segment.words for segment in segments]).split()
            keys = self._shortlist.keys(set(words), decoding.target)
        found = self._translate_batch(batch, frame, decoding, keys)
        first_rows = self._first_attention_rows(batch, frame, decoding)
        results = [
            self._result(len(tokens), each, first_row, frame, decoding)
            for tokens, each, first_row in zip(batch, found, first_rows, strict=True)
        ]
        self._mark_invented(results, frame, decoding)
        lengths = [len(result.outputs[0]) for result in results if not result.error]
        if len(lengths) < len(results):
            log.error("%s computed NaN or infinity in %s", self.manifest.name, self.placement.compute_type)
        target_tokens = sum(lengths)
        self._metrics.count_batch(list(map(len, batch)), target_tokens, time.perf_counter() - started)
        return results

    def priors(self, outputs: list[list[str]], decoding: DecodingOptions) -> list[float]:
        """Each finished output's mean log-probability of a token, given an empty source."""
        labelled = self.codec.frame(decoding.source, decoding.target, decoding.label)
        texts = [output[len(labelled.forced) : -1] for output in outputs]
        return self._scorer.priors(texts, self.codec.frame(decoding.source, decoding.target))

    def _mark_invented(self, results: list[SearchResult], frame: Frame, decoding: DecodingOptions) -> None:
        limit = limit_for(self.manifest, decoding)
        end = self.manifest.tokens.end
        suspects = [
            (result, rank)
            for result in results
            for rank, output in enumerate(result.outputs)
            if limit.suspects(result.scores[rank], len(output) - len(frame.forced)) and output[-1] == end
        ]
        if not suspects:
            return
        priors = self.priors([result.outputs[rank] for result, rank in suspects], decoding)
        for (result, rank), prior in zip(suspects, priors, strict=True):
            if limit.rejects(result.scores[rank], prior):
                result.invented += (rank,)

    def _shortlist_works(self, shortlist: Shortlist, decoding: DecodingOptions) -> bool:
        """Whether lists that name every piece change nothing. If they do, this CTranslate2 reads them otherwise."""
        frame = self.codec.frame(decoding.source, decoding.target)
        batch = [self.codec.tokens_of("hello", frame)]
        (unlimited,) = self._translate_batch(batch, frame, decoding, [])
        (limited,) = self._translate_batch(batch, frame, decoding, shortlist.all_keys())
        return not abs(unlimited.scores[0] - limited.scores[0]) > _SCORE_TOLERANCE

    def _translate_batch(self, batch: list[list[str]], frame: Frame, decoding: DecodingOptions, keys: list[str]) -> Any:
        """Call CTranslate2."""
        longest = max(batch, key=len)
        options: dict[str, Any] = {"beam_size": decoding.width}
        if decoding.temperature:
            options = {
                "beam_size": 1,
                "sampling_topk": min(len(self.vocabulary), _MOST_SAMPLED),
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

        On a CPU, batched beam search takes its first step with one beam, and then gives each sentence another one's row
        (CTranslate2's decoding.cc). So that step is run again.
        """
        is_mixed_up = self.placement.device == "cpu" and decoding.width > 1 and len(batch) > 1
        if not decoding.align or not is_mixed_up or frame.forced:
            return [None] * len(batch)
        results = self._translator.translate_batch(batch, beam_size=1, max_decoding_length=1, return_attention=True)
        return [result.attention[0][0] for result in results]

    def _result(
        self, source_length: int, found: Any, first_row: Any, frame: Frame, decoding: DecodingOptions
    ) -> SearchResult:
        """Rank what CTranslate2 found for one segment, and keep what its sender needs."""
        outputs = found.hypotheses
        scores = found.scores
        if not _OVERFLOWED_SCORE < scores[0] < inf:  # NaN fails every comparison
            return SearchResult([], error=NOT_FINITE)
        ranking = self._rank(outputs, scores) if len(outputs) > 1 else [0]
        best = ranking[0]
        result = SearchResult([], [])
        for index in ranking if decoding.alternatives else [best]:
            result.outputs.append(outputs[index])
            # CTranslate2 adds nothing to the score for a forced token.
            result.scores.append(scores[index] / (len(outputs[index]) - len(frame.forced)))
        if decoding.align:
            attention = found.attention[best]
            attention[0] = first_row or attention[0]
            # Without the markers, the end token, and the keys that follow the longest sentence.
            rows = attention[len(frame.forced) : -1]
            columns = slice(len(frame.head), source_length - len(frame.tail))
            result.attention = _as_bytes(np.array([row[columns] for row in rows]))
        return result

    def _rank(self, outputs: list[list[str]], scores: list[float]) -> list[int]:
        """The finished outputs' indices, best first.

        If the likeliest is unfinished, it alone is given: the shorter ones are cut-offs and cannot stand in for it.
        """
        end = self.manifest.tokens.end
        if outputs[0][-1] != end:
            return [0]
        offset = self.manifest.search.length_offset
        penalty = self.manifest.search.length_penalty
        costs = [
            (-scores[index] / (offset + len(tokens)) ** penalty, index)
            for index, tokens in enumerate(outputs)
            if tokens[-1] == end and _OVERFLOWED_SCORE < scores[index] < inf
        ]
        return [index for _, index in sorted(costs)]


def require_finite(hypotheses: list[Hypothesis]) -> None:
    """Raise if the model computed NaN or infinity for any of these."""
    if Hypothesis(NOT_FINITE, "failed") in hypotheses:
        raise ModelError("it computes NaN or infinity")


def _as_bytes(attention: np.ndarray) -> bytes:
    """Each row's weights as shares of 255."""
    if not attention.size:
        return b""
    shares = attention / (attention.sum(axis=1, keepdims=True) + 1e-9)
    return bytes(np.rint(shares * 255).astype(np.uint8).tobytes())


def _read_vocabulary(folder: Path) -> list[str]:
    """The tokens that the model can write."""
    shared = folder / "shared_vocabulary.json"
    return list(json.loads((shared if shared.exists() else folder / "target_vocabulary.json").read_bytes()))


def _load(folder: Path, placement: Placement, shortlist: Shortlist | None) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        # The rules are made afresh and not kept in the folder, where they would mislead other users of CTranslate2.
        for file in folder.resolve().iterdir():
            if file.name != "vmap.txt":
                Path(scratch, file.name).symlink_to(file)
        if shortlist:
            Path(scratch, "vmap.txt").write_bytes(shortlist.rules())
        try:
            return ctranslate2.Translator(
                scratch,
                placement.device,
                device_index=placement.indices,
                compute_type=placement.compute_type,
                inter_threads=placement.replicas_each + placement.spare_replicas,
                intra_threads=placement.threads,
            )
        except ValueError as error:
            if "different Compute Capabilities" in str(error):  # CTranslate2 has no way to ask beforehand
                raise ModelError(f"{error}. Choose one with --device cuda:N.") from error
            raise
