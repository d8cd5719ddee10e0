"""Takes the corrections out of the XLIFF that a translator sends back."""

import asyncio
import sqlite3
from itertools import islice
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from tonle.documents.document import Document
from tonle.documents.sandbox.capped import Accepted
from tonle.documents.sandbox.parent import Crash, open_sandbox
from tonle.errors import BadRequest, NotFound, Outdated, TooLarge, Unreadable
from tonle.review.corrections import checked, next_revision, remember, save
from tonle.review.segments import row_of
from tonle.review.table import Row, transaction
from tonle.review.xliff_export import UNIT_ID, digest_of
from tonle.review.xliff_units import ReturnedUnit, ReturnRequest
from tonle.storage.jobs.job import Job
from tonle.tasks import in_thread, lane
from tonle.warning_list import WarningList

_UNITS_AT_A_TIME = 500  # in one transaction. A judgement: other reviewers wait some ten milliseconds for it
_decode_unit = msgspec.json.Decoder(ReturnedUnit).decode


class XliffReport(Struct):
    corrected: int = 0
    unchanged: int = 0
    refused: Annotated[int, Meta(description="Units that were not taken. `warnings` says why")] = 0
    warnings: list[str] = []
    memory_error: Annotated[str | None, Meta(description="Why the job's memory could not take them")] = None


async def import_xliff(job: Job, file: Path, name: str, overwrite: bool) -> XliffReport:
    """Save each sound correction, and report the others. `file` lies in a scratch folder."""
    if (await asyncio.to_thread(file.stat)).st_size > job.limits.max_loaded_bytes:
        raise TooLarge(f"{name} is larger than the limit of {job.limits.max_loaded_bytes} bytes. Send it in parts.")
    request = ReturnRequest(Document(file, name, target="", limits=job.limits), file.with_name(f"{file.name}.units"))
    try:
        async with lane("returned files"), open_sandbox("xliff_child", "tonle.review") as sandbox:
            await sandbox.ask(request, Accepted)
    except Crash:
        raise Unreadable(f"{name} cannot be read. Save it again as XLIFF 1.2.") from None
    report = await in_thread("corrections", _Import(job, overwrite).run, request.units)
    if not report.corrected and not report.unchanged:
        reason = report.warnings[0] if report.warnings else "It has no units."
        raise Unreadable(f"Nothing in {name} could be used for job {job.id}. {reason}")
    return report


class _Import:
    def __init__(self, job: Job, overwrite: bool) -> None:
        self._job = job
        self._overwrite = overwrite
        self._report = XliffReport()
        self._warnings = WarningList(summary="{count} more units were not taken.")

    def run(self, units: Path) -> XliffReport:
        with units.open("rb") as lines:
            while batch := list(map(_decode_unit, islice(lines, _UNITS_AT_A_TIME))):
                self._take(batch)
        self._report.warnings = list(self._warnings)
        return self._report

    def _take(self, units: list[ReturnedUnit]) -> None:
        corrections = []
        with transaction(self._job, "IMMEDIATE") as table:
            for unit in units:
                try:
                    correction = self._correction_in(unit, table)
                except (BadRequest, NotFound, Outdated) as error:
                    self._report.refused += 1
                    self._warnings.add(f"Unit {unit.id}: {error}")
                    continue
                if correction:
                    corrections.append(correction)
                else:
                    self._report.unchanged += 1
            if not corrections:
                return
            revision = next_revision(self._job, table)
            for row, text in corrections:
                save(table, row, text, revision)
        self._report.corrected += len(corrections)
        self._report.memory_error = remember(self._job, corrections) or self._report.memory_error

    def _correction_in(self, unit: ReturnedUnit, table: sqlite3.Connection) -> tuple[Row, str] | None:
        """A unit's segment and its new text. None if the translator has neither changed nor approved it."""
        id = UNIT_ID.fullmatch(unit.id)
        row = row_of(table, int(id["segment"])) if id else None
        if not (id and row and row.source.split() == unit.source.split()):
            raise BadRequest("It is not one of this job's. Send back the file that this job's /xliff gave.")
        text = unit.target.strip()
        if text == row.text.strip():
            is_newly_approved = unit.is_approved and row.origin != "edited"
            return (row, row.text) if is_newly_approved else None
        if id["digest"] in (digest_of(text), digest_of(unit.target)):
            return None  # it is as it was downloaded, and somebody has corrected the segment since
        if id["digest"] != digest_of(row.text) and not self._overwrite:
            raise Outdated(
                "Its segment has been corrected since the file was downloaded. To replace that, set overwrite."
            )
        return row, checked(self._job, row, text)
