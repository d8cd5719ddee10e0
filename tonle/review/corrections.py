"""Saving people's corrections in a job, and in its memory."""

import sqlite3
from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import asdict

from tonle.documents.formats import format_of
from tonle.errors import Outdated, TonleError
from tonle.memory.entry import Entry
from tonle.review.checks import checked_correction
from tonle.review.segments import Segment, described, etag_of, row_of
from tonle.review.table import Row, transaction
from tonle.storage.jobs.job import Job
from tonle.text.units.markers import unmarked
from tonle.text.units.unit import Unit, half_pairs, merge

_CORRECT = """
    UPDATE segments
    SET original = ifnull(original, text), text = :text, origin = 'edited', confidence = 1, warnings = '[]',
        revision = :revision
"""
# A segment that a person has given another text keeps it, since this reviewer has not seen that.
_IS_IDENTICAL = "digest = :digest AND source = :source AND (revision = 0 OR text = :replaced)"


class Correction(Struct, forbid_unknown_fields=True):
    text: str
    identical: Annotated[bool, Meta(description="Also correct the other segments that have the same source")] = False


class Corrected(Segment, kw_only=True):
    changed: Annotated[int, Meta(description="How many segments have been given the text")]
    memory_error: Annotated[str | None, Meta(description="Why the job's memory could not take it")]


def correct(job: Job, id: int, correction: Correction, if_match: str | None) -> Corrected:
    """Check and save one correction. With `if_match`, only if nobody has changed the segment since it was read."""
    with transaction(job, "IMMEDIATE") as table:
        row = row_of(table, id)
        text = checked(job, row, correction.text)
        # A repeat of a correction that has been saved overwrites nothing.
        if if_match and not _matches(if_match, etag_of(row)) and text != row.text:
            raise Outdated(f"Somebody has corrected segment {id} since you read it. Read it again, and then decide.")
        changed = save(table, row, text, next_revision(job, table), correction.identical)
        (segment,) = described(table, [row_of(table, id)])
    return Corrected(**asdict(segment), changed=changed, memory_error=remember(job, [(row, text)]))


def checked(job: Job, row: Row, text: str) -> str:
    """A correction as it will be saved. Raises BadRequest if it would harm the document."""
    file_format = format_of(job.summary.filename)
    return checked_correction(text, row.source, row.tags(), is_message=bool(file_format and file_format.messages))


def latest_revision(table: sqlite3.Connection) -> int:
    revision: int = table.execute("SELECT ifnull(max(revision), 0) FROM segments WHERE revision > 0").fetchone()[0]
    return revision


def next_revision(job: Job, table: sqlite3.Connection) -> int:
    """The number for a transaction's corrections. It also keeps the job from expiring under its reviewers."""
    job.note_correction()
    return latest_revision(table) + 1


def save(table: sqlite3.Connection, row: Row, text: str, revision: int, identical: bool = False) -> int:
    """Write a `checked` correction, and say how many segments have got it."""
    values = {"id": row.id, "text": text, "revision": revision}
    if not identical:
        return table.execute(f"{_CORRECT} WHERE id = :id", values).rowcount
    values |= {"digest": row.digest, "source": row.source, "replaced": row.text}
    return table.execute(f"{_CORRECT} WHERE {_IS_IDENTICAL}", values).rowcount


def remember(job: Job, corrections: Iterable[tuple[Row, str]]) -> str | None:
    """Save corrections to the job's memory, if it has one. If that fails they stay in the job, and this says why."""
    try:
        if memory := job.memory():
            memory.save([_entry(row, text) for row, text in corrections])
    except TonleError as error:
        return str(error)
    return None


def _entry(row: Row, text: str) -> Entry:
    markers = row.tags()
    return Entry(_whole_pairs(unmarked(row.source, markers)), _whole_pairs(unmarked(text, markers)))


def _whole_pairs(unit: Unit) -> Unit:
    """The unit without the tags whose partners are in other sentences."""
    halves = half_pairs(unit)
    return merge(part for part in unit if part not in halves)


def _matches(if_match: str, etag: str) -> bool:
    """Whether an If-Match header names the tag. A proxy that compresses makes a tag weak, so those count too."""
    named = {each.strip().removeprefix("W/").strip('"') for each in if_match.split(",")}
    return bool(named & {"*", etag.strip('"')})
