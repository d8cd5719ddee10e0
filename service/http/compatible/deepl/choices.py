"""The parameters that texts and documents share."""

from typing import Any, Literal

from msgspec import Struct

from tonle.errors import BadRequest
from tonle.languages import base_code
from tonle.options import Language, Options
from tonle.storage.glossaries import Glossaries

Names = str | list[str]


class Choices(Struct, kw_only=True):
    target_lang: Language
    source_lang: Language = "auto"
    formality: Literal["default", "more", "less", "prefer_more", "prefer_less"] = "default"
    model_type: Literal["latency_optimized", "quality_optimized", "prefer_quality_optimized"] | None = None
    glossary_id: str = ""
    glossary_ids: Names = ""
    style_id: Any = None
    translation_memory_id: Any = None
    custom_instructions: Any = None

    def options(self) -> Options:
        """Refuses what cannot be honoured."""
        if self.formality in ("more", "less"):
            raise BadRequest(f"formality cannot be chosen with these models. Use prefer_{self.formality}, or none.")
        for name in ("style_id", "translation_memory_id", "custom_instructions"):
            if getattr(self, name):
                raise BadRequest(f"{name} is not supported. Leave it out, and use a glossary for terms.")
        mode: Literal["greedy", "beam"] = "greedy" if self.model_type == "latency_optimized" else "beam"
        return Options(source=self.source_lang, target=self.target_lang, mode=mode)

    def glossary(self, glossaries: Glossaries) -> str | None:
        """The id of the glossary, which exists and is for this source language."""
        id, *others = dict.fromkeys(names(self.glossary_id) + names(self.glossary_ids)) or [""]
        if others:
            raise BadRequest("glossary_ids can name only one glossary. Store the terms together.")
        if id and (own := glossaries.info(id).source) and base_code(self.source_lang) not in (own, "auto"):
            raise BadRequest(f"Glossary {id} translates from {own}, not {self.source_lang}. Store one for this pair.")
        return id or None


def names(given: Names) -> list[str]:
    """A list is an array in JSON, and has commas in a form."""
    joined = given if isinstance(given, str) else ",".join(given)
    return [name.strip() for name in joined.split(",") if name.strip()]
