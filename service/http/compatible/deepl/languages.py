"""The languages, as each version of DeepL's API lists them."""

from typing import Literal

from litestar import get, route
from msgspec import Struct

from service.http.compatible.deepl.keys import identified_form
from service.http.compatible.replies import Json
from service.http.gateway import AnyRequest, gateway_of
from service.http.routes.catalog import list_languages
from tonle.languages import language_name

# DeepL's clients refuse these two as targets without a region.
_REGIONS = {
    "en": {"en-GB": " (British)", "en-US": " (American)"},
    "pt": {"pt-BR": " (Brazilian)", "pt-PT": " (European)"},
}
# What /v3/languages is asked about, and Tonle has. For any other resource, such as `write`, there is no language.
_RESOURCES = ("translate_text", "translate_document", "glossary", "translation_memory")


class DeepLLanguagesRequest(Struct):
    type: Literal["source", "target"] = "source"


def _sources_and_targets(request: AnyRequest) -> tuple[set[str], set[str]]:
    sources = [language for language in list_languages(gateway_of(request).catalog) if language.targets]
    return {source.code for source in sources}, {target for source in sources for target in source.targets}


@route("/languages", http_method=["GET", "POST"], status_code=200)
async def version_2(request: AnyRequest) -> list[Json]:
    async with identified_form(request) as form:
        query = form.parse(DeepLLanguagesRequest)
    sources, targets = _sources_and_targets(request)
    if query.type == "source":
        return [{"language": source.upper(), "name": language_name(source)} for source in sorted(sources)]
    listed = []
    for target in sorted(targets):
        for code, region in _REGIONS.get(target, {target: ""}).items():
            name = language_name(target) + region
            listed.append({"language": code.upper(), "name": name, "supports_formality": False})
    return listed


@get("/languages")
async def version_3(request: AnyRequest, resource: str = "translate_text") -> list[Json]:
    if resource not in _RESOURCES:
        return []
    sources, targets = _sources_and_targets(request)
    features = ("tag_handling", "glossary") if resource == "translate_text" else ()
    listed = []
    for language in sorted(sources | targets):
        name = language_name(language)
        listed.append(_listed(language, name, language in sources, language in targets, features))
        if language in targets and resource != "glossary":  # a glossary's languages have no regions
            for code, region in _REGIONS.get(language, {}).items():
                listed.append(_listed(code, name + region, False, True, features))
    return listed


def _listed(code: str, name: str, is_source: bool, is_target: bool, features: tuple[str, ...]) -> Json:
    return {
        "lang": code,
        "name": name,
        "usable_as_source": is_source,
        "usable_as_target": is_target,
        "status": "stable",
        "features": {feature: {"status": "stable"} for feature in features},
    }
