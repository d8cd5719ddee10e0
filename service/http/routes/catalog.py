"""What the server can do now: its models and languages."""

from typing import Literal

from litestar import get
from litestar.datastructures import State
from msgspec import Struct

from tonle.languages import language_name
from tonle.models.backend import Catalog
from tonle.models.manifest import Manifest
from tonle.models.routing import reachable


class Pair(Struct):
    source: str
    target: str


class ModelInfo(Struct, omit_defaults=True):
    name: str
    status: Literal["ready", "unavailable"]
    pairs: list[Pair]
    languages: list[str] = []  # what a * in a pair stands for
    fingerprint: str | None = None
    origin: str | None = None
    licence: str | None = None
    error: str | None = None


class Models(Struct):
    models: list[ModelInfo]


class LanguageInfo(Struct):
    code: str
    name: str
    targets: list[str]


class Languages(Struct):
    languages: list[LanguageInfo]


@get("/models", summary="List the models, with the cause for any that is unavailable")
async def models(state: State) -> Models:
    catalog: Catalog = state.gateway.catalog
    ready = [_ready_model(model.manifest) for model in catalog.models]
    failed = [
        ModelInfo(failure.name, "unavailable", [Pair(*pair) for pair in failure.pairs], error=failure.cause)
        for failure in catalog.failures
    ]
    return Models(ready + failed)


def _ready_model(manifest: Manifest) -> ModelInfo:
    return ModelInfo(
        name=manifest.name,
        status="ready",
        pairs=[Pair(direction.source, direction.target) for direction in manifest.directions],
        languages=list(manifest.languages),
        fingerprint=manifest.fingerprint,
        origin=manifest.origin,
        licence=manifest.licence,
    )


@get("/languages", summary="List the languages, and what each can be translated into now", sync_to_thread=True)
def languages(state: State) -> Languages:
    return Languages(list_languages(state.gateway.catalog))


def list_languages(catalog: Catalog) -> list[LanguageInfo]:
    """Each language, with those that it can be translated into."""
    targets = reachable(catalog)
    return [LanguageInfo(code, language_name(code), sorted(targets[code])) for code in sorted(targets)]
