"""One loaded model: a batch of segments in, one reply for each out."""

from pathlib import Path
from typing import Any

import ctranslate2
import msgspec

from tonle.errors import ModelError
from tonle.manifest import Direction, read_manifest
from tonle.seam import Order, Reply, Status
from tonle.text.preparation import prepare
from tonle.tokenizer import Tokenizer
from workers.alignment import align
from workers.devices import Placement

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
            self._translator = ctranslate2.Translator(
                str(folder),
                placement.device,
                device_index=placement.indices,
                compute_type=placement.compute_type,
                inter_threads=placement.replicas_each,
                intra_threads=1,
            )
        except (OSError, RuntimeError, ValueError, MemoryError) as error:
            raise ModelError(
                f"Cannot load {folder}: {error}. If it is damaged, delete it and convert again."
            ) from error
        self._prefixes = {direction: self.tokenizer.encode(direction.prefix) for direction in manifest.directions}
        self._suffix = [manifest.tokens.end] if manifest.tokens.end_source else []
        vocabulary = self.tokenizer.vocabulary()
        self._controls = {token for token in vocabulary if len(token) > 2 and token[0] + token[-1] == "<>"}
        self._writable = set(vocabulary) - self._controls

    def check(self) -> None:
        """Translate a word in each direction, which warms the model up and raises if it cannot run."""
        for source, target in self.manifest.pairs:
            self.translate(["Hello"], Order(source, target))

    def translate(self, texts: list[str], order: Order) -> list[Reply]:
        direction = self.manifest.direction(order.source, order.target)
        replies = [Reply("", "too_long")] * len(texts)
        prepared, sources = {}, {}
        for index, text in enumerate(texts):
            if len(text) <= self.manifest.max_tokens * _MOST_CHARACTERS_A_TOKEN:
                prepared[index] = prepare(text, direction.prepare)
                tokens = self._encode(prepared[index], direction)
                if len(tokens) <= self.manifest.max_tokens:
                    sources[index] = tokens
        if not sources:
            return replies

        batch = list(sources.values())
        results = self._search(batch, order)
        first_rows = self._first_attention_rows(batch) if order.align and order.width > 1 and len(batch) > 1 else []
        for row, (index, result) in enumerate(zip(sources, results, strict=True)):
            ranking = self._rank(result)
            tokens = result.hypotheses[ranking[0]]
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
        return replies

    def _encode(self, text: str, direction: Direction) -> list[str]:
        # A marker such as <2km> that a user typed must not steer the model.
        unknown = self.manifest.tokens.unknown
        tokens = [unknown if token in self._controls else token for token in self.tokenizer.encode(text)]
        return self._prefixes[direction] + tokens + self._suffix

    def _search(self, batch: list[list[str]], order: Order) -> Any:
        candidates = min(len(self._writable), _MOST_SAMPLED)
        sampling = {
            "sampling_topk": candidates,
            "sampling_topp": order.top_p,
            "sampling_temperature": order.temperature,
        }
        return self._translator.translate_batch(
            batch,
            **(sampling if order.temperature else {}),
            beam_size=1 if order.temperature else order.width,
            # With a length penalty, CTranslate2 stops once enough hypotheses have ended, though the best may still be
            # running. Without one it waits for the best as well, and `_rank` applies the penalty afterwards.
            length_penalty=0,
            num_hypotheses=order.width,
            no_repeat_ngram_size=3 if order.no_repeats else 0,
            max_input_length=0,
            # A loop holds up its whole batch, so it is stopped early and reported as unfinished.
            max_decoding_length=min(self.manifest.max_tokens, 3 * max(map(len, batch)) + 16),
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
