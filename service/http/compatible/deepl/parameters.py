"""The parameters that texts and documents share."""

from typing import Any, Literal

from msgspec import Struct

from tonle.errors import BadRequest
from tonle.languages import base_code
from tonle.options import Language, Options
from tonle.storage.dictionaries import choose_dictionary
from tonle.storage.glossaries import Glossaries, GlossaryInfo

NameList = str | list[str]


class DeepLParameters(Struct, kw_only=True):
    target_lang: Language
    source_lang: Language = "auto"
    formality: Literal["default", "more", "less", "prefer_more", "prefer_less"] = "default"
    model_type: Literal["latency_optimized", "quality_optimized", "prefer_quality_optimized"] | None = None
    glossary_id: str = ""
    glossary_ids: NameList = ""
    style_id: Any = None
    translation_memory_id: str = ""  # its threshold is ignored, as a near match is never used unseen
    custom_instructions: Any = None

    def options(self) -> Options:
        """The parameters as Tonle's options. Those that cannot be honoured are refused."""
        if self.formality in ("more", "less"):
            raise BadRequest(f"formality cannot be chosen with these models. Use prefer_{self.formality}, or none.")
        for name in ("style_id", "custom_instructions"):
            if getattr(self, name):
                raise BadRequest(f"{name} is not supported. Leave it out, and use a glossary for terms.")
        mode: Literal["greedy", "beam"] = "greedy" if self.model_type == "latency_optimized" else "beam"
        return Options(source=self.source_lang, target=self.target_lang, mode=mode)

    def checked_glossary(self, glossaries: Glossaries) -> GlossaryInfo | None:
        """The glossary, if one is named. It must exist, and be for this source language."""
        ids = {*split_names(self.glossary_id), *split_names(self.glossary_ids)}
        if not ids:
            return None
        if len(ids) > 1:
            raise BadRequest("glossary_ids can name only one glossary. Store the terms together.")
        info = glossaries.info(ids.pop())
        index = choose_dictionary(info.id, info.dictionaries, self.source_lang, self.target_lang)
        source = info.dictionaries[index].source
        if source and base_code(self.source_lang) not in (source, "auto"):
            raise BadRequest(
                f"Glossary {info.id} translates from {source}, not {self.source_lang}. Store one for this pair."
            )
        return info


def split_names(given: NameList) -> list[str]:
    """The names in a list, which is an array in JSON and has commas in a form."""
    joined = given if isinstance(given, str) else ",".join(given)
    return [name.strip() for name in joined.split(",") if name.strip()]
