"""One loaded model: a batch of segments in, one reply for each out."""

import logging
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import ctranslate2
import msgspec

from tonle import metrics
from tonle.errors import ModelError
from tonle.manifest import Direction, read_manifest
from tonle.seam import Order, Reply, Status
from tonle.text.preparation import prepare
from tonle.tokenizer import Tokenizer
from workers.alignment import align
from workers.devices import Placement
from workers.preparers import Preparers
from workers.shortlist import Shortlist

log = logging.getLogger(__name__)

# No token is this long on average, so longer text is refused before its preparation can use much memory.
_MOST_CHARACTERS_A_TOKEN = 16
_MOST_SAMPLED = 1024  # on a GPU, top-p sampling cannot take a whole vocabulary


class Engine:
    """Thread-safe: each calling thread gets a replica of its own."""

    def __init__(self, folder: Path, placement: Placement, name: str | None = None) -> None:
        manifest = read_manifest(folder)
        self.manifest = msgspec.structs.replace(manifest, name=name or manifest.name)
        self.placement = placement
        try:
            self.tokenizer = Tokenizer((folder / manifest.tokenizer).read_bytes())
            vocabulary = self.tokenizer.vocabulary()
            targets = {direction.target for direction in manifest.directions if direction.shortlist}
            self._shortlist = Shortlist(vocabulary, targets) if targets else None
            self._translator = _load(folder, placement, self._shortlist)
        except (OSError, RuntimeError, ValueError, MemoryError) as error:
            raise ModelError(
                f"Cannot load {folder}: {error}. If it is damaged, delete it and convert again."
            ) from error
        self._prefixes = {direction: self.tokenizer.encode(direction.prefix) for direction in manifest.directions}
        self._suffix = [manifest.tokens.end] if manifest.tokens.end_source else []
        self._preparers = Preparers(placement.preparers)
        self._controls = {token for token in vocabulary if len(token) > 2 and token[0] + token[-1] == "<>"}
        self._writable = set(vocabulary) - self._controls

    def warm_up(self) -> None:
        """On a GPU the first batches compile kernels and allocate memory, which no caller should wait for."""
        self.check()
        direction = self.manifest.directions[0]
        if self.placement.device == "cuda":
            batch = ["Hello, this is a sentence."] * 64
            orders = [Order(direction.source, direction.target, size) for size in (1, self.manifest.search.beam_size)]
            with ThreadPoolExecutor(self.placement.replicas) as threads:
                list(threads.map(partial(self.translate, batch), orders * self.placement.replicas))
        if self._shortlist:
            # Lists that name every piece must change nothing. This would show a CTranslate2 that reads them otherwise.
            probe, order = [self._encode("hello", direction)], Order(direction.source, direction.target)
            whole, listed = (self._search(probe, order, keys)[0].scores[0] for keys in ([], self._shortlist.all_keys()))
            if abs(whole - listed) > 0.05:
                log.warning(
                    "This CTranslate2 cannot limit %s's output vocabulary, so it runs slower", self.manifest.name
                )
                self._shortlist = None

    def check(self) -> None:
        """Translate a word, which raises if the model cannot run."""
        for source, target in self.manifest.pairs[:2]:
            self.translate(["Hello"], Order(source, target))

    def translate(self, texts: list[str], order: Order) -> list[Reply]:
        started, direction = time.perf_counter(), self.manifest.direction(order.source, order.target)
        replies = [Reply("", "too_long")] * len(texts)
        longest = self.manifest.max_tokens * _MOST_CHARACTERS_A_TOKEN
        fitting = {index: text for index, text in enumerate(texts) if len(text) <= longest}
        prepared = dict(zip(fitting, self._preparers.prepare([*fitting.values()], direction.prepare), strict=True))
        encoded = {index: self._encode(text, direction) for index, text in prepared.items()}
        sources = {index: tokens for index, tokens in encoded.items() if len(tokens) <= self.manifest.max_tokens}
        if not sources:
            return replies

        batch = list(sources.values())
        limited = direction.shortlist and not (order.full_vocabulary or order.temperature)
        keys = self._shortlist.keys([*prepared.values()], order.target) if self._shortlist and limited else []
        tokenized = time.perf_counter()
        results = self._search(batch, order, keys)
        first_rows = self._first_attention_rows(batch) if order.align and order.width > 1 and len(batch) > 1 else []
        searched, written = time.perf_counter(), 0
        for row, (index, result) in enumerate(zip(sources, results, strict=True)):
            ranking = self._rank(result)
            tokens = result.hypotheses[ranking[0]]
            written += len(tokens)
            text, status = self._decode(tokens, direction)
            others = (self._decode(result.hypotheses[other], direction) for other in ranking[1:])
            alternatives = dict.fromkeys(other for other, fine in others if fine == "ok") if order.alternatives else {}
            alternatives.pop(text, None)
            alignment = None
            if order.align and status == "ok":
                attention = result.attention[ranking[0]]
                attention[0] = first_rows[row] if first_rows else attention[0]
                skipped = len(self._prefixes[direction])
                alignment = align(self.tokenizer, texts[index], prepared[index], skipped, text, tokens[:-1], attention)
            score = result.scores[ranking[0]] / len(tokens)
            replies[index] = Reply(text, status, score, tuple(alternatives)[: order.alternatives], alignment)
        self._count(batch, written, [started, tokenized, searched, time.perf_counter()])
        return replies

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

    def _encode(self, text: str, direction: Direction) -> list[str]:
        # A marker such as <2km> that a user typed must not steer the model.
        unknown = self.manifest.tokens.unknown
        tokens = [unknown if token in self._controls else token for token in self.tokenizer.encode(text)]
        return self._prefixes[direction] + tokens + self._suffix

    def _search(self, batch: list[list[str]], order: Order, keys: list[str]) -> Any:
        longest = max(batch, key=len)
        candidates = min(len(self._writable), _MOST_SAMPLED)
        sampling = {
            "sampling_topk": candidates,
            "sampling_topp": order.top_p,
            "sampling_temperature": order.temperature,
        }
        return self._translator.translate_batch(
            [tokens + keys if tokens is longest else tokens for tokens in batch],
            use_vmap=bool(keys),
            max_input_length=len(longest),  # cuts off the keys, and nothing else
            **(sampling if order.temperature else {}),
            beam_size=1 if order.temperature else order.width,
            # With a length penalty, CTranslate2 stops once enough hypotheses have ended, though the best may still be
            # running. Without one it waits for the best as well, and `_rank` applies the penalty afterwards.
            length_penalty=0,
            num_hypotheses=order.width,
            no_repeat_ngram_size=3 if order.no_repeats else 0,
            # A loop holds up its whole batch, so it is stopped early and reported as unfinished.
            max_decoding_length=min(self.manifest.max_tokens, 3 * len(longest) + 16),
            disable_unk=True,
            return_end_token=True,
            return_scores=True,
            return_attention=order.align,
        )

    def _first_attention_rows(self, batch: list[list[str]]) -> list[list[float]]:
        """Batched beam search gives each sentence another one's first row, so that step is run again."""
        results = self._translator.translate_batch(batch, beam_size=1, max_decoding_length=1, return_attention=True)
        return [result.attention[0][0] for result in results]

    def _rank(self, result: Any) -> list[int]:
        """Hypotheses, best first. If the likeliest is unfinished, the shorter ones are cut-offs and cannot stand in."""
        hypotheses, scores, search = result.hypotheses, result.scores, self.manifest.search
        finished = [index for index, tokens in enumerate(hypotheses) if tokens[-1] == self.manifest.tokens.end]
        if 0 not in finished:
            return [0]
        return sorted(
            finished, key=lambda i: -scores[i] / (search.length_offset + len(hypotheses[i])) ** search.length_penalty
        )

    def _decode(self, tokens: list[str], direction: Direction) -> tuple[str, Status]:
        finished = tokens[-1] == self.manifest.tokens.end
        words = [token for token in tokens if token in self._writable]
        status: Status = "unfinished" if not finished else "ok" if len(words) == len(tokens) - 1 else "garbled"
        return prepare(self.tokenizer.decode(words), direction.finish), status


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
