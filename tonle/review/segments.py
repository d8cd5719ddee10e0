"""Listing a job's segments."""

import re
import sqlite3
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from tonle.errors import BadRequest, NotFound
from tonle.memory.search import Search
from tonle.review.checks import placeholders_in
from tonle.review.table import Row, transaction
from tonle.storage.jobs.job import Job
from tonle.text.units.markers import MARKER, unmarked

Origin = Literal["model", "memory", "edited", "kept"]
Order = Literal["document", "confidence"]
ANY_WARNING = "any"

_CURSOR = re.compile(r"(?P<confidence>[01]\.[0-9]{1,20})_(?P<id>[0-9]{1,18})")
_LAST_ID = 2**63 - 1
_ROWS_AT_A_TIME = 2000  # A judgement: corrections wait a few milliseconds for them


class Segment(Struct, kw_only=True):
    """A sentence of a job. Its inline markup stands as markers: <1>these words</1>, and <2/>."""

    id: int
    place: str
    source: str
    text: str
    confidence: float
    origin: Origin
    warnings: list[str]
    warning_codes: list[str]
    original: Annotated[str | None, Meta(description="The text before it was first corrected")]
    markers: Annotated[list[str], Meta(description="Those that a correction must keep")]
    placeholders: Annotated[list[str], Meta(description="The source's, such as {name}, which it must keep too")]
    identical: Annotated[int, Meta(description="How many other segments have the same source")]
    etag: Annotated[str, Meta(description="For If-Match")]


class SegmentPage(Struct):
    segments: list[Segment]
    total: Annotated[int, Meta(description="How many pass the filters, on all pages")]
    next: Annotated[str | None, Meta(description="The `after` of the next page, if there is one")]


class Query(Struct, kw_only=True):
    order: Order = "document"
    origin: Origin | None = None
    warning: str | None = None  # a code, or ANY_WARNING
    below: float | None = None  # a confidence
    search: str | None = None
    start: int = 1  # the lowest id
    after: str | None = None
    limit: int = 100


def page_of(job: Job, query: Query) -> SegmentPage:
    values: dict[str, Any] = {"origin": query.origin, "warning": query.warning, "below": query.below}
    search = Search(query.search or "")
    values |= {"pattern": search.like_pattern(), "start": query.start, "limit": query.limit + 1} | _cursor(query.after)
    filters = " AND ".join(_filters(query)) or "true"
    is_later, order = "id > :id", "id"
    if query.order == "confidence":
        is_later, order = "(confidence, id) > (:confidence, :id)", "confidence, id"
    if query.start > 1:
        is_later += " AND id >= :start"
    with transaction(job) as table:
        table.create_function("is_found", 1, lambda text: search.finds(MARKER.sub("", text)))
        found = table.execute(
            f"SELECT * FROM segments WHERE {filters} AND {is_later} ORDER BY {order} LIMIT :limit", values
        )
        rows = list(map(Row._make, found))
        (total,) = table.execute(f"SELECT count(*) FROM segments WHERE {filters}", values).fetchone()
        segments = described(table, rows[: query.limit])
    last = segments[-1] if len(rows) > query.limit else None
    return SegmentPage(segments, total, f"{last.confidence:.4f}_{last.id}" if last else None)


def one_segment(job: Job, id: int) -> Segment:
    with transaction(job) as table:
        (segment,) = described(table, [row_of(table, id)])
    return segment


def all_rows(job: Job, only_corrected: bool = False) -> Iterator[Row]:
    """The rows in the order of the file, read a few at a time."""
    query = f"SELECT * FROM segments WHERE id > ? {'AND +revision > 0' if only_corrected else ''} ORDER BY id LIMIT ?"
    after = 0
    while True:
        with transaction(job) as table:
            rows = list(map(Row._make, table.execute(query, [after, _ROWS_AT_A_TIME])))
        yield from rows
        if len(rows) < _ROWS_AT_A_TIME:
            return
        after = rows[-1].id


def row_of(table: sqlite3.Connection, id: int) -> Row:
    found = table.execute("SELECT * FROM segments WHERE id = ?", [min(max(id, 0), _LAST_ID)]).fetchone()
    if not found:
        raise NotFound(f"The job has no segment {str(id)[:20]}. Its /segments lists them.")
    return Row._make(found)


def etag_of(row: Row) -> str:
    return f'"{row.revision}"'


def described(table: sqlite3.Connection, rows: list[Row]) -> list[Segment]:
    counting = "SELECT count(*) - 1 FROM segments WHERE digest = ? AND source = ?"
    sources = {(row.digest, row.source) for row in rows}
    identical = {source: table.execute(counting, [digest, source]).fetchone()[0] for digest, source in sources}
    return [_segment(row, identical[row.source]) for row in rows]


def _segment(row: Row, identical: int) -> Segment:
    warnings = row.coded_warnings()
    markers = row.tags()
    return Segment(
        id=row.id,
        place=row.place,
        source=row.source,
        text=row.text,
        confidence=row.confidence,
        origin=row.origin,  # type: ignore[arg-type]
        warnings=[message for message, _ in warnings],
        warning_codes=[code for _, code in warnings],
        original=row.original,
        markers=list(markers),
        placeholders=placeholders_in(unmarked(row.source, markers)),
        identical=identical,
        etag=etag_of(row),
    )


def _filters(query: Query) -> Iterator[str]:
    if query.origin:
        yield "origin = :origin"
    if query.warning:
        yield "warnings != '[]'"
    if query.warning and query.warning != ANY_WARNING:
        yield "EXISTS (SELECT 1 FROM json_each(warnings) WHERE json_extract(value, '$[1]') = :warning)"
    if query.below is not None:
        yield "confidence < :below"
    if query.search:
        yield "(source LIKE :pattern AND is_found(source) OR text LIKE :pattern AND is_found(text))"


def _cursor(after: str | None) -> dict[str, float]:
    if not after:
        return {"confidence": -1, "id": 0}
    match = _CURSOR.fullmatch(after)
    if not match:
        raise BadRequest("`after` is not one that a page has given. Use the `next` of the page before.")
    return {"confidence": float(match["confidence"]), "id": int(match["id"])}
