"""What a reviewer is offered for a segment: the model's other translations, and near matches from the job's memory."""

from contextlib import suppress
from typing import Annotated

from msgspec import Meta, Struct, structs

from tonle.errors import BadRequest
from tonle.memory.keys import plain_text
from tonle.review.corrections import checked
from tonle.review.segments import row_of
from tonle.review.table import transaction
from tonle.storage.jobs.job import Job
from tonle.text.units.markers import marked, markers_for, unmarked
from tonle.text.units.unit import Tag, Translate, half_pairs

_MOST_MATCHES = 3  # A judgement: as many as a reviewer reads


class NearMatch(Struct):
    source: str
    text: str
    similarity: Annotated[float, Meta(description="From 0 to 1. Even a high one may differ in meaning")]


def near_matches(job: Job, id: int) -> list[NearMatch]:
    with transaction(job) as table:
        row = row_of(table, id)
    memory = job.memory()
    if not memory:
        return []
    matches = []
    for entry, similarity in memory.near(plain_text(unmarked(row.source, row.tags())), _MOST_MATCHES):
        markers = markers_for(entry.source, entry.target)
        matches.append(NearMatch(marked(entry.source, markers), marked(entry.target, markers), round(similarity, 2)))
    return matches


class Retranslation:
    """A segment as a request to the pipeline."""

    def __init__(self, job: Job, id: int) -> None:
        with transaction(job) as table:
            self._row = row_of(table, id)
        self._job = job
        self.source = self._row.source
        plan = job.plan()
        self.options = structs.replace(job.record.options, mode="beam")
        if plan and self._row.origin != "kept":  # whose language may be another than the file's
            self.options.source = plan.source
        tags = self._row.tags()
        halves = half_pairs(tags.values())
        # A unit has only whole pairs, so the half of one that reaches beyond the segment goes as an anchor.
        self._markers = {marker: Tag("anchor", tag.id) if tag in halves else tag for marker, tag in tags.items()}

    def rewrite(self, text: str, translate: Translate) -> str:
        return marked(translate(unmarked(text, self._markers), ""), self._markers)

    def usable(self, translations: list[str]) -> list[str]:
        """Those that are new, and could be saved as they are."""
        found = []
        for translation in translations:
            with suppress(BadRequest):
                found.append(checked(self._job, self._row, translation))
        return [text for text in dict.fromkeys(found) if text not in (self._row.text, self.source)]
