"""Language codes, and which model takes a pair."""

import re
from collections.abc import Iterable
from functools import lru_cache

from babel import Locale

from tonle.errors import BadRequest, Unavailable
from tonle.seam import Catalog, Model


def base_code(code: str) -> str:
    """EN-us and en_GB are both en."""
    return re.split("[-_]", code.strip().lower())[0]


@lru_cache(maxsize=1024)
def language_name(code: str) -> str:
    return str(Locale("en").languages.get(code, code))


def loaded_languages(catalog: Catalog) -> tuple[str, ...]:
    return english_first(code for model in catalog.models for pair in model.manifest.pairs for code in pair)


def english_first(codes: Iterable[str]) -> tuple[str, ...]:
    """Detection takes the first language when the evidence is weak."""
    return tuple(sorted(dict.fromkeys(codes), key=lambda code: code != "en"))


class Router:
    """The ways into one target language, through one named model or any."""

    def __init__(self, catalog: Catalog, target: str, model: str | None = None) -> None:
        if not catalog.started or not (catalog.models or catalog.failures):
            raise Unavailable(catalog.remedy)
        self.target = base_code(target)
        self._models = [each for each in catalog.models if model in (None, each.manifest.name)]
        self._failures = [failure for failure in catalog.failures if model in (None, failure.name)]
        if not self._models:
            if self._failures and model:
                raise Unavailable(f"{model} is unavailable. {self._failures[0].cause}")
            if model:
                names = ", ".join(each.manifest.name for each in catalog.models)
                raise BadRequest(f"There is no model {model!r}. The models are: {names}.")
        self._pairs = dict.fromkeys(pair for each in self._models for pair in each.manifest.pairs)
        pairs = [*self._pairs, *(pair for failure in self._failures for pair in failure.pairs)]
        self.sources = english_first(source for source, target in pairs if target == self.target)
        if not self.sources:
            raise self._refusal(f"into {target!r}")
        if not any(target == self.target for _, target in self._pairs):
            self.model(self.sources[0])

    def model(self, source: str) -> Model:
        for model in self._models:
            if (source, self.target) in model.manifest.pairs:
                return model
        for failure in self._failures:
            if (source, self.target) in failure.pairs:
                raise Unavailable(
                    f"{failure.name}, the model for {source} to {self.target}, is unavailable. {failure.cause}"
                )
        raise self._refusal(f"from {source!r} to {self.target!r}")

    def models(self) -> list[Model]:
        """Every model that some source language would be given."""
        return list({self.model(source): None for source, target in self._pairs if target == self.target})

    def _refusal(self, what: str) -> BadRequest | Unavailable:
        pairs = ", ".join(f"{source} to {target}" for source, target in list(self._pairs)[:12]) or "none"
        refusal = f"No loaded model translates {what}. Available: {pairs}. See /v1/languages."
        # A model that never loaded may be the one for this pair.
        for failure in self._failures:
            if not failure.pairs:
                return Unavailable(f"{refusal} {failure.name} is unavailable. {failure.cause}")
        return BadRequest(refusal)
