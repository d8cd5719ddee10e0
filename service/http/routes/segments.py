"""The review of a job: its segments, their corrections, and suggestions for those."""

from functools import partial
from typing import Annotated, Any, Literal

from litestar import Response, Router, get, patch
from litestar.params import Parameter
from msgspec import Meta, Struct, structs

from service.http.bodies import read_json
from service.http.gateway import AnyRequest, gateway_of, owner_of
from service.http.openapi import documented, form_operation
from tonle.review import corrections, segments, suggestions
from tonle.review.corrections import Corrected, Correction
from tonle.review.segments import Order, Origin, Query, Segment, SegmentPage
from tonle.review.suggestions import NearMatch
from tonle.storage.jobs.job import Job
from tonle.storage.jobs.terms import glossary_of
from tonle.warning_list import WarningCode

_ERRORS = documented(400, 404, 409, 503, 507)
_ALTERNATIVES = 3  # A judgement: as many as a reviewer reads


class Alternatives(Struct):
    alternatives: Annotated[list[str], Meta(description="The model's translations, other than the segment's text")]


class NearMatches(Struct):
    matches: Annotated[list[NearMatch], Meta(description="From the job's memory, the most alike first")]


def _optional(description: str, **limits: Any) -> Any:
    return Parameter(description=description, required=False, **limits)


@get(responses=_ERRORS, summary="List a finished job's sentences")
async def list_segments(
    request: AnyRequest,
    id: str,
    order: Annotated[Order, _optional("confidence puts the most doubtful first")] = "document",
    origin: Origin | None = None,
    warning: Annotated[Literal["any", WarningCode] | None, _optional("A warning's code, or any")] = None,
    below: Annotated[float | None, _optional("Only those with a lower confidence", ge=0, le=1)] = None,
    search: Annotated[str | None, _optional("Only those whose source or text has this", max_length=200)] = None,
    start: Annotated[int, _optional("Pass over those with a lower id", ge=1, le=2**62)] = 1,
    after: Annotated[str | None, _optional("The `next` of the page before")] = None,
    limit: Annotated[int, Parameter(ge=1, le=1000)] = 100,
) -> SegmentPage:
    query = Query(
        order=order, origin=origin, warning=warning, below=below, search=search, start=start, after=after, limit=limit
    )
    return await gateway_of(request).jobs.review(id, owner_of(request), partial(segments.page_of, query=query))


@get("/{segment:int}", responses=_ERRORS, summary="One sentence of a job")
async def get_segment(request: AnyRequest, id: str, segment: int) -> Response[Segment]:
    found = await gateway_of(request).jobs.review(id, owner_of(request), partial(segments.one_segment, id=segment))
    return Response(found, headers={"ETag": found.etag})


@patch(
    "/{segment:int}",
    responses=_ERRORS | documented(412, 413),
    operation_class=form_operation(Correction, json=True),
    summary="Correct a sentence",
)
async def correct_segment(
    request: AnyRequest,
    id: str,
    segment: int,
    if_match: Annotated[str | None, _optional("The segment's `etag`, as it was read", header="If-Match")] = None,
) -> Response[Corrected]:
    correction = await read_json(request, Correction)
    save = partial(corrections.correct, id=segment, correction=correction, if_match=if_match)
    corrected = await gateway_of(request).jobs.review(id, owner_of(request), save)
    return Response(corrected, headers={"ETag": corrected.etag})


@get("/{segment:int}/alternatives", responses=_ERRORS | documented(429, 504), summary="Other translations of it")
async def get_alternatives(request: AnyRequest, id: str, segment: int) -> Alternatives:
    gateway = gateway_of(request)

    def read(job: Job) -> tuple[Job, suggestions.Retranslation]:
        return job, suggestions.Retranslation(job, segment)

    job, again = await gateway.jobs.review(id, owner_of(request), read)
    glossary = await gateway.glossary_work(request, glossary_of, job)
    options = structs.replace(again.options, alternatives=min(_ALTERNATIVES, gateway.limits.max_alternatives))
    (translation,), _ = await gateway.translate(request, [again.source], options, again.rewrite, glossary)
    return Alternatives(again.usable([translation.text, *(translation.alternatives or [])]))


@get("/{segment:int}/matches", responses=_ERRORS, summary="Similar sentences in the job's memory")
async def get_matches(request: AnyRequest, id: str, segment: int) -> NearMatches:
    search = partial(suggestions.near_matches, id=segment)
    return NearMatches(await gateway_of(request).jobs.review(id, owner_of(request), search, "near matches"))


router = Router(
    "/jobs/{id:str}/segments",
    route_handlers=[list_segments, get_segment, correct_segment, get_alternatives, get_matches],
)
