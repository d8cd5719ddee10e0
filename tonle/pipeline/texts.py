"""Translates whole texts, plain or marked up, through the pipeline."""

from collections import Counter
from collections.abc import Callable

from msgspec import Struct

from tonle.models.routing import PIVOT
from tonle.pipeline.pipeline import Pipeline, UnitTranslation
from tonle.tasks import off_loop
from tonle.text.units.passes import recording, replaying
from tonle.text.units.unit import Translate, Unit

Rewrite = Callable[[str, Translate], str]
_MOST_WARNINGS = 50
PIVOTED = "No model has this pair of languages, so the text was translated through English."


class Translation(Struct, omit_defaults=True):
    text: str
    source: str
    model: str
    warnings: list[str]
    alternatives: list[str] | None = None
    via: str | None = None  # the language that it passed through, if no one model has the pair


def rewrite_plain(text: str, translate: Translate) -> str:
    return "".join(map(str, translate([text], "")))


async def translate_texts(pipeline: Pipeline, texts: list[str], rewrite: Rewrite = rewrite_plain) -> list[Translation]:
    units: list[Unit] = []
    places: list[str] = []

    def take_apart(text: str) -> range:
        first = len(units)
        rewrite(text, recording(lambda unit, where: (units.append(unit), places.append(where))))  # type: ignore[func-returns-value]
        return range(first, len(units))

    def put_together(text: str, own: range) -> Translation:
        parts = [results[index] for index in own]
        ranks = range(pipeline.options.alternatives + 1)
        best, *others = dict.fromkeys(rewrite(text, replaying(part.versions[rank] for part in parts)) for rank in ranks)
        warnings = [locate(places[index], warning) for index in own for warning in results[index].warnings]
        if len(warnings) > _MOST_WARNINGS:
            warnings[_MOST_WARNINGS:] = [f"{len(warnings) - _MOST_WARNINGS} more stretches were not translated."]
        via = PIVOT if any(part.pivoted for part in parts) else None
        warnings += [PIVOTED] if via else []
        return Translation(best, *_main_route(pipeline, parts), warnings, others if len(ranks) > 1 else None, via)

    size = sum(map(len, texts)) + 100 * len(texts)
    ranges = await off_loop(size, lambda: [take_apart(text) for text in texts])
    results = await pipeline.translate(units)
    return await off_loop(size, lambda: [*map(put_together, texts, ranges)])


def locate(where: str, warning: str) -> str:
    return f"{where}: {warning}" if where else warning


def _main_route(pipeline: Pipeline, parts: list[UnitTranslation]) -> tuple[str, str]:
    """The language and the model of most of what was translated, or else the language of what was not."""
    routes: Counter[tuple[str, str]] = Counter()
    for part in parts:
        routes.update(part.routes)
    source, model = max(routes, key=lambda route: (bool(route[1]), routes[route]), default=(pipeline.decide([]), ""))
    return source, model or pipeline.default_model()
