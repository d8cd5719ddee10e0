"""The one path from texts to their translations."""

from msgspec import Struct

from tonle.errors import Unavailable
from tonle.languages import Router, base_code
from tonle.options import Options
from tonle.seam import Catalog, Reply
from tonle.tasks import off_loop
from tonle.text.clauses import cut
from tonle.text.sentences import split_sentences


class Translation(Struct, omit_defaults=True):
    text: str
    source: str
    model: str
    warnings: list[str]
    alternatives: list[str] | None = None


class Pipeline:
    def __init__(self, catalog: Catalog, options: Options, bulk: bool = False) -> None:
        router = Router(catalog, options.target, options.model)
        source = base_code(options.source or "auto")
        self._source = router.sources[0] if source == "auto" else source
        self._model = router.model(self._source)
        self._order = options.order(self._model.manifest, self._source, router.target)
        self._bulk = bulk
        self.inference = 0.0

    async def translate(self, texts: list[str]) -> list[Translation]:
        spans = await off_loop(sum(map(len, texts)), lambda: [split_sentences(text, self._source) for text in texts])
        sentences = [text[start:end] for text, found in zip(texts, spans, strict=True) for start, end in found]
        replies = iter(await self._translate(sentences))
        return [
            self._join(text, [(*span, next(replies)) for span in found])
            for text, found in zip(texts, spans, strict=True)
        ]

    async def _translate(self, sentences: list[str]) -> list[Reply]:
        outcome = await self._model.translate(sentences, self._order, self._bulk)
        self.inference += outcome.inference
        for index, (sentence, reply) in enumerate(zip(sentences, outcome.replies, strict=True)):
            if reply.status == "failed":
                raise Unavailable(f"The engine failed on a sentence ({reply.text}). Try again without it.")
            if reply.status == "too_long" and len(parts := cut(sentence, min(len(sentence) * 2 // 3, 400))) > 1:
                replies = await self._translate([sentence[start:end] for start, end in parts])
                if all(reply.status == "ok" for reply in replies):
                    outcome.replies[index] = Reply(" ".join(reply.text for reply in replies))
        return outcome.replies

    def _join(self, text: str, sentences: list[tuple[int, int, Reply]]) -> Translation:
        def version(rank: int) -> str:
            parts, position = [], 0
            for start, end, reply in sentences:
                choices = (reply.text, *reply.alternatives) if reply.status == "ok" else (text[start:end],)
                parts += [text[position:start], choices[min(rank, len(choices) - 1)]]
                position = end
            return "".join(parts) + text[position:]

        best, *others = dict.fromkeys(map(version, range(self._order.alternatives + 1)))
        warnings = [
            f"Characters {start} to {end} are not translated ({reply.status})."
            for start, end, reply in sentences
            if reply.status != "ok"
        ]
        return Translation(
            best, self._source, self._model.manifest.name, warnings, others if self._order.alternatives else None
        )
