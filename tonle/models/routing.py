"""Which model takes a pair of languages: the operator's choice, the first that has it, or two by way of English."""

from itertools import product

from msgspec.structs import replace

from tonle.errors import BadRequest, Unavailable
from tonle.languages import base_code, english_first
from tonle.models.backend import ANYONE, Caller, Catalog, DecodingOptions, Hypothesis, Model, ModelOutput
from tonle.models.manifest import ANY, Direction
from tonle.models.plugin_codec import plugin_info_of_both
from tonle.text.language.language_codes import synonyms
from tonle.text.preparation import prepare

PIVOT = "en"
_MOST_LISTED = 12  # directions in a refusal, which should fit a line or two


def parse_route(text: str) -> tuple[str, str]:
    """Read a --route option as its "source:target" and the name of its model."""
    pair, _, model = text.partition("=")
    source, _, target = pair.partition(":")
    if not (source and target and model):
        raise BadRequest(f"--route takes SOURCE:TARGET=MODEL, such as km:en=nllb or '*:km=netra', and not {text!r}.")
    return f"{base_code(source)}:{base_code(target)}", model


def loaded_languages(catalog: Catalog) -> tuple[str, ...]:
    """Every language that a model reads or writes: English, then the other sources, then the other targets."""
    sources: list[str] = []
    targets: list[str] = []
    for model in catalog.models:
        for target, own_sources in model.manifest.sources.items():
            sources += own_sources
            targets.append(target)
    return english_first(sources + targets)


def reachable(catalog: Catalog) -> dict[str, set[str]]:
    """By source, the languages that it can be translated into now."""
    direct: dict[str, set[str]] = {code: set() for code in loaded_languages(catalog)}
    for model in catalog.models:
        for source, target in model.manifest.pairs:
            direct[source].add(target)
    found = {}
    for source, targets in direct.items():
        onward = direct[PIVOT] if PIVOT in targets else set()
        found[source] = (targets | onward) - {source}
    return found


class Pivot:
    """Two models as one. Masks and numbers pass through both, and the pipeline verifies them at the end."""

    def __init__(self, first: Model, second: Model, source: str, target: str) -> None:
        self.first = first
        self.second = second
        self.tokenizer = first.tokenizer
        self.capacity = min(first.capacity, second.capacity)
        self.device = first.device
        self.manifest = replace(
            first.manifest,
            name=f"{first.manifest.name}+{second.manifest.name}",
            fingerprint=first.manifest.fingerprint + second.manifest.fingerprint,
            directions=(Direction(source, target, prepare=first.manifest.direction(source, PIVOT).prepare),),
            plugin=plugin_info_of_both(first.manifest, second.manifest),
        )

    async def translate(self, texts: list[str], decoding: DecodingOptions, caller: Caller = ANYONE) -> ModelOutput:
        into_english = replace(decoding, target=PIVOT, alternatives=0, align=False)
        output = await self.first.translate(texts, into_english, caller)
        hypotheses = output.hypotheses
        steps = self.second.manifest.direction(PIVOT, decoding.target).prepare
        english: dict[int, str] = {}
        for index, hypothesis in enumerate(hypotheses):
            if hypothesis.status != "ok":
                continue
            if hypothesis.text and self.second.tokenizer.can_spell(prepare(hypothesis.text, steps)):
                english[index] = hypothesis.text
            else:
                hypotheses[index] = Hypothesis("", "garbled")

        from_english = replace(decoding, source=PIVOT, align=False)
        onward = await self.second.translate(list(english.values()), from_english, caller)
        for index, hypothesis in zip(english, onward.hypotheses, strict=True):
            hypotheses[index] = replace(hypothesis, score=min(hypothesis.score, hypotheses[index].score))
        return ModelOutput(hypotheses, output.inference_seconds + onward.inference_seconds)


class Router:
    """The ways into one target language, through one named model or any."""

    def __init__(self, catalog: Catalog, target: str, model_name: str | None = None) -> None:
        """Raises unless some language can be translated into the target."""
        if not catalog.started or not (catalog.models or catalog.failures):
            raise Unavailable(catalog.remedy)
        self._routes = {} if model_name else catalog.routes
        self._models = [model for model in catalog.models if model_name in (None, model.manifest.name)]
        self._failures = [failure for failure in catalog.failures if model_name in (None, failure.name)]
        if model_name is not None and not self._models:
            if self._failures:
                raise Unavailable(f"{model_name} is unavailable. {self._failures[0].cause}")
            names = ", ".join(model.manifest.name for model in catalog.models)
            raise BadRequest(f"There is no model {model_name[:80]!r}. The models are: {names}.")

        self.target = self._target_code(base_code(target))
        sources = self._sources_of(self.target)
        if PIVOT in sources:
            sources += [code for code in self._sources_of(PIVOT) if code != self.target]
        self.sources = english_first(sources)
        if not self.sources:
            self._raise_if_a_failed_model_has_the_target()
            raise self._refusal(f"into {target!r}")

    def model(self, source: str) -> Model:
        """The model, or pair of models, for a source language."""
        if direct := self._direct(source, self.target):
            return direct
        first = self._direct(source, PIVOT)
        second = self._direct(PIVOT, self.target) if first else None
        if first and second:
            return Pivot(first, second, source, self.target)
        raise self._refusal(f"from {source!r} to {self.target!r}")

    def models(self) -> list[Model]:
        """Every model that may take part."""
        return [
            model for model in self._models if self.target in model.manifest.sources or PIVOT in model.manifest.sources
        ]

    def _target_code(self, code: str) -> str:
        """The code by which the models know a target language, such as pbt for ps."""
        return next((synonym for synonym in synonyms(code) if self._sources_of(synonym)), code)

    def _sources_of(self, target: str) -> list[str]:
        return [source for model in self._models for source in model.manifest.sources.get(target, ())]

    def _direct(self, source: str, target: str) -> Model | None:
        """The one model for a pair, if any has it. Raises if the right one is unavailable."""
        able = [model for model in self._models if source in model.manifest.sources.get(target, ())]
        if self._routes and (chosen := self._chosen_by_operator(able, source, target)):
            return chosen
        if able:
            return able[0]
        for failure in self._failures:
            if (source, target) in failure.pairs:
                raise Unavailable(
                    f"{failure.name}, the model for {source} to {target}, is unavailable. {failure.cause}"
                )
        return None

    def _chosen_by_operator(self, able: list[Model], source: str, target: str) -> Model | None:
        """The model of the most particular --route that fits."""
        for route_source, route_target in product([*synonyms(source), ANY], [*synonyms(target), ANY]):
            if not (name := self._routes.get(f"{route_source}:{route_target}")):
                continue
            for model in able:
                if model.manifest.name == name:
                    return model
            if all(model.manifest.name != name for model in self._models):
                cause = next((failure.cause for failure in self._failures if failure.name == name), "Load it.")
                raise Unavailable(f"--route gives {source} to {target} to {name}, which is unavailable. {cause}")
        return None

    def _raise_if_a_failed_model_has_the_target(self) -> None:
        for failure in self._failures:
            for source, target in failure.pairs:
                if target == self.target:
                    self.model(source)

    def _refusal(self, what: str) -> BadRequest | Unavailable:
        directions = [direction for model in self._models for direction in model.manifest.directions]
        listed = ", ".join(f"{direction.source} to {direction.target}" for direction in directions[:_MOST_LISTED])
        refusal = f"No loaded model translates {what}. Available: {listed or 'none'}. See /v1/languages."
        # A model that never loaded may be the one for this pair.
        for failure in self._failures:
            if not failure.pairs:
                return Unavailable(f"{refusal} {failure.name} is unavailable. {failure.cause}")
        return BadRequest(refusal)
