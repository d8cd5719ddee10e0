"""Which model takes a pair of languages: the operator's choice, the first that has it, or two by way of English."""

from msgspec.structs import replace

from tonle.errors import BadRequest, Unavailable
from tonle.languages import base_code, english_first
from tonle.models.backend import Catalog, DecodingOptions, Hypothesis, Model, ModelOutput
from tonle.models.manifest import ANY, Direction
from tonle.text.preparation import prepare

PIVOT = "en"


def parse_route(text: str) -> tuple[str, str]:
    pair, _, model = text.partition("=")
    source, _, target = pair.partition(":")
    if not (source and target and model):
        raise BadRequest(f"--route takes SOURCE:TARGET=MODEL, such as km:en=nllb or '*:km=netra', and not {text!r}.")
    return f"{base_code(source)}:{base_code(target)}", model


def loaded_languages(catalog: Catalog) -> tuple[str, ...]:
    ways = [way for model in catalog.models for way in model.manifest.sources.items()]
    return english_first([code for _, sources in ways for code in sources] + [target for target, _ in ways])


def reachable(catalog: Catalog) -> dict[str, set[str]]:
    """By source, the languages that it can be translated into now."""
    targets: dict[str, set[str]] = {code: set() for code in loaded_languages(catalog)}
    for model in catalog.models:
        for source, target in model.manifest.pairs:
            targets[source].add(target)
    return {code: (own | targets[PIVOT] if PIVOT in own else own) - {code} for code, own in targets.items()}


class Pivot:
    """Two models as one. Masks and numbers pass through both, and the pipeline verifies them at the end."""

    def __init__(self, first: Model, second: Model, source: str, target: str) -> None:
        self.legs, self.tokenizer, self.capacity = (
            (first, second),
            first.tokenizer,
            min(first.capacity, second.capacity),
        )
        self.device = first.device
        self.manifest = replace(
            first.manifest,
            name=f"{first.manifest.name}+{second.manifest.name}",
            fingerprint=first.manifest.fingerprint + second.manifest.fingerprint,
            directions=(Direction(source, target, prepare=first.manifest.direction(source, PIVOT).prepare),),
        )

    async def translate(self, texts: list[str], decoding: DecodingOptions, bulk: bool = False) -> ModelOutput:
        first, second = self.legs
        output = await first.translate(texts, replace(decoding, target=PIVOT, alternatives=0, align=False), bulk)
        steps, english = second.manifest.direction(PIVOT, decoding.target).prepare, {}
        for index, hypothesis in enumerate(output.hypotheses):
            if (
                hypothesis.status == "ok"
                and hypothesis.text
                and second.tokenizer.can_spell(prepare(hypothesis.text, steps))
            ):
                english[index] = hypothesis.text
            elif hypothesis.status == "ok":
                output.hypotheses[index] = Hypothesis("", "garbled")
        onward = await second.translate([*english.values()], replace(decoding, source=PIVOT, align=False), bulk)
        for index, hypothesis in zip(english, onward.hypotheses, strict=True):
            output.hypotheses[index] = replace(hypothesis, score=min(hypothesis.score, output.hypotheses[index].score))
        output.inference += onward.inference
        return output


class Router:
    """The ways into one target language, through one named model or any."""

    def __init__(self, catalog: Catalog, target: str, model: str | None = None) -> None:
        if not catalog.started or not (catalog.models or catalog.failures):
            raise Unavailable(catalog.remedy)
        self.target, self._routes = base_code(target), {} if model else catalog.routes
        self._models = [each for each in catalog.models if model in (None, each.manifest.name)]
        self._failures = [failure for failure in catalog.failures if model in (None, failure.name)]
        if model is not None and not self._models:
            if self._failures:
                raise Unavailable(f"{model} is unavailable. {self._failures[0].cause}")
            names = ", ".join(each.manifest.name for each in catalog.models)
            raise BadRequest(f"There is no model {model[:80]!r}. The models are: {names}.")
        direct = self._into(self.target)
        self.sources = english_first(
            direct + [code for code in self._into(PIVOT) if PIVOT in direct and code != self.target]
        )
        if not self.sources:
            for source in (
                source for failure in self._failures for source, target in failure.pairs if target == self.target
            ):
                self.model(source)
            raise self._refusal(f"into {target!r}")

    def model(self, source: str) -> Model:
        if direct := self._direct(source, self.target):
            return direct
        if (first := self._direct(source, PIVOT)) and (second := self._direct(PIVOT, self.target)):
            return Pivot(first, second, source, self.target)
        raise self._refusal(f"from {source!r} to {self.target!r}")

    def models(self) -> list[Model]:
        """Every model that may take part."""
        return [each for each in self._models if self.target in each.manifest.sources or PIVOT in each.manifest.sources]

    def _into(self, target: str) -> list[str]:
        return [source for model in self._models for source in model.manifest.sources.get(target, ())]

    def _direct(self, source: str, target: str) -> Model | None:
        able = [model for model in self._models if source in model.manifest.sources.get(target, ())]
        for pair in (
            (f"{source}:{target}", f"{source}:{ANY}", f"{ANY}:{target}", f"{ANY}:{ANY}") if self._routes else ()
        ):
            name = self._routes.get(pair)
            if chosen := [model for model in able if model.manifest.name == name]:
                return chosen[0]
            if name and all(model.manifest.name != name for model in self._models):
                cause = next((failure.cause for failure in self._failures if failure.name == name), "Load it.")
                raise Unavailable(f"--route gives {source} to {target} to {name}, which is unavailable. {cause}")
        for failure in () if able else self._failures:
            if (source, target) in failure.pairs:
                raise Unavailable(
                    f"{failure.name}, the model for {source} to {target}, is unavailable. {failure.cause}"
                )
        return able[0] if able else None

    def _refusal(self, what: str) -> BadRequest | Unavailable:
        ways = [f"{way.source} to {way.target}" for model in self._models for way in model.manifest.directions]
        refusal = f"No loaded model translates {what}. Available: {', '.join(ways[:12]) or 'none'}. See /v1/languages."
        # A model that never loaded may be the one for this pair.
        for failure in self._failures:
            if not failure.pairs:
                return Unavailable(f"{refusal} {failure.name} is unavailable. {failure.cause}")
        return BadRequest(refusal)
