"""Which models a server translates with, so that a result is made again when they change."""

from msgspec import Struct

from tonle.client.connection import Connection
from tonle.languages import base_code
from tonle.text.language.language_codes import match_code


class _Pair(Struct):
    source: str
    target: str


class _Model(Struct):
    name: str
    pairs: list[_Pair]
    languages: list[str] = []  # what a * in a pair stands for
    fingerprint: str | None = None  # None while it is unavailable

    def translates(self, source: str | None, target: str | None) -> bool:
        """None stands for any language."""
        return any(self._is(pair.source, source) and self._is(pair.target, target) for pair in self.pairs)

    def _is(self, own: str, language: str | None) -> bool:
        known = tuple(self.languages) if own == "*" else (own,)
        return not language or match_code(base_code(language), known) in known


class Models(Struct):
    models: list[_Model] = []

    def fingerprints(self, source: str | None, target: str, name: str | None) -> list[str]:
        """Those of the models that may take part in a translation. `name` is the model that was asked for."""
        models = [model for model in self.models if name in (None, model.name)] or self.models
        direct = [model for model in models if model.translates(source, target)]
        if source and not direct:  # it goes through a third language
            direct = [model for model in models if model.translates(source, None) or model.translates(None, target)]
        return sorted({model.fingerprint for model in direct if model.fingerprint})


async def list_models(connection: Connection) -> Models:
    return await connection.call("GET", "models", Models)
