"""What a caller can choose about a translation, the same for every interface."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from tonle.errors import BadRequest
from tonle.models.backend import DecodingOptions
from tonle.models.manifest import Manifest
from tonle.settings import Limits

# RFC 5646, section 4.4.1, asks that tags of 35 characters be taken.
Language = Annotated[
    str, Meta(max_length=35, description="A language code, in any letter case, with or without a region")
]


class Options(Struct, kw_only=True, forbid_unknown_fields=True):
    target: Language
    source: Language | None = "auto"
    model: Annotated[str, Meta(description="By default, the first loaded model that has the pair")] | None = None
    mode: Literal["beam", "greedy", "adaptive", "sample"] = "beam"
    beam_size: Annotated[int, Meta(ge=1, description="By default, the model's own")] | None = None
    temperature: Annotated[float, Meta(ge=0.01, le=10, description="For mode=sample")] = 1.0
    top_p: Annotated[float, Meta(gt=0, le=1, description="For mode=sample")] = 0.95
    alternatives: Annotated[int, Meta(ge=0, description="How many other translations to return")] = 0
    digits: Annotated[Literal["source", "latin", "native"], Meta(description="The digit set of the translation")] = (
        "source"
    )
    word_breaks: Annotated[bool, Meta(description="Put U+200B between Khmer words, so that lines can wrap")] = False
    cache: Annotated[bool, Meta(description="false neither reads nor writes the cache")] = True

    def check(self, limits: Limits) -> None:
        """Refuse what is over the server's limits."""
        for name, asked, most in (
            ("beam_size", self.beam_size or 0, limits.max_beam_size),
            ("alternatives", self.alternatives, limits.max_alternatives),
        ):
            if asked > most:
                raise BadRequest(f"{name} is {asked}, and the limit is {most}. Ask for less.")

    def beam_size_for(self, manifest: Manifest) -> int:
        return self.beam_size or manifest.search.beam_size

    def decoding(self, manifest: Manifest, source: str, target: str) -> DecodingOptions:
        """How a model should first decode each sentence."""
        if self.mode == "sample":
            return DecodingOptions(
                source, target, temperature=self.temperature, top_p=self.top_p, alternatives=self.alternatives
            )
        beam_size = self.beam_size_for(manifest) if self.mode == "beam" else 1
        return DecodingOptions(source, target, beam_size, alternatives=self.alternatives)
