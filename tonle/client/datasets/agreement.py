"""Gives all the shards of a dataset the same columns and the same source language.

Left alone, each job would choose by its own rows. So a few shards from all over the dataset vote, and the same ones in
every run. What finished shards were given is in their receipts, and holds for the rest.
"""

import asyncio
import random
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from msgspec import Struct

from tonle.client.connection import Connection
from tonle.client.datasets.names import languages_in, series_of
from tonle.client.datasets.surveyor import Surveyor, asked_columns
from tonle.client.files.planning import PlannedFile
from tonle.client.files.receipts import Choices
from tonle.documents.formats import suffix_of
from tonle.documents.sandbox.surveys import Survey
from tonle.documents.tables.columns import list_names

# These are judgements.
_VOTERS = 5  # shards, of which two may be untypical
_CANDIDATES = 12  # shards of a kind that are looked into to find those, as some are empty, bad or of another dataset
_FULL_VOTE = 10  # values in a column. Fewer say less about it
_DETECTED_LENGTH = 400  # characters, which is what the server reads of a text to tell its language
_DETECTED_TEXTS = 4  # from each voter

_SCHEMALESS = (".json", ".ndjson")  # how the suffixes start of files whose rows need not have all keys


class Agreed(NamedTuple):
    """What one shard's job is told."""

    options: dict[str, Any] = {}  # noqa: RUF012
    choices: Choices | None = None
    warnings: tuple[str, ...] = ()


class _Shard(NamedTuple):
    planned: PlannedFile
    series: str
    languages: str  # that its path names


@dataclass
class _Dataset:
    schemas: dict[str, frozenset[str]]  # for each of its series, the columns of the first shard
    is_translated: dict[str, bool] = field(default_factory=dict)  # by column. Once decided, none changes
    sources: dict[str, str] = field(default_factory=dict)  # by the languages that a shard's path names
    blank: set[str] = field(default_factory=set)  # columns that had no text in a shard, and were not decided then

    def takes(self, shard: _Shard, columns: frozenset[str]) -> bool:
        return any(_go_together(shard, columns, *schema) for schema in self.schemas.items())


def _go_together(shard: _Shard, columns: frozenset[str], series: str, others: frozenset[str]) -> bool:
    """Whether a shard has another's schema, or is named like it and has most of it, as when a column was added."""
    if columns == others:
        return True
    shared = len(columns & others)
    fewer = min(len(columns), len(others))
    if shard.series == series:
        return shared > fewer / 2
    return 0 < shared == fewer and suffix_of(shard.planned.name).lower().startswith(_SCHEMALESS)


class _Detection(Struct):
    language: str | None


class _Detections(Struct):
    detections: list[_Detection]


class Agreement:
    """The datasets among the shards of one folder, or among those that were named one by one."""

    def __init__(
        self, shards: list[PlannedFile], options: dict[str, Any], surveyor: Surveyor, connection: Connection
    ) -> None:
        self._options = options
        self._surveyor = surveyor
        self._connection = connection
        self._shards = {each.file: _shard_of(each) for each in shards}
        self._by_kind: dict[tuple[str, ...], list[_Shard]] = defaultdict(list)
        for shard in self._shards.values():
            for kind in (*_kinds_of(shard, by_language=False), *_kinds_of(shard, by_language=True)):
                self._by_kind[kind].append(shard)
        self._datasets: list[_Dataset] = []
        self._searched: dict[Path, Survey | None] = {}  # without their texts, since a search may go through all shards
        self._deciding = asyncio.Lock()

    def recall(self, file: Path, choices: Choices) -> None:
        """Take over what a shard was given that an earlier run has finished."""
        shard = self._shards[file]
        columns = frozenset(choices.columns)
        dataset = self._find(shard, columns) or self._add(shard, columns)
        for column, is_translated in choices.columns.items():
            if is_translated is None:
                dataset.blank.add(column)
            else:
                dataset.is_translated.setdefault(column, is_translated)
        if choices.source:
            dataset.sources.setdefault(shard.languages, choices.source)

    async def agree(self, file: Path) -> Agreed:
        shard = self._shards[file]
        survey = await self._surveyor.survey(shard.planned, is_remembered=not self._datasets)
        if not survey:
            return Agreed(warnings=("Its columns and its language were chosen without regard to the other shards.",))
        if not survey.values:  # it is empty, and so lacks whichever columns were asked for
            return Agreed({"optional_columns": True} if asked_columns(self._options) else {})
        async with self._deciding:
            dataset = await self._dataset_for(shard, survey)
            if self._options.get("beside") and not asked_columns(self._options):
                await self._decide_blank_columns(survey, dataset)
            _vote(dataset, [survey])
            late = [column for column in sorted(dataset.blank) if dataset.is_translated.get(column)]
            dataset.blank.difference_update(late)
            source = await self._source_for(shard, survey, dataset)
            columns = {column: dataset.is_translated.get(column) for column in (*survey.values, *survey.chosen)}
            dataset.blank.update(column for column, is_translated in columns.items() if is_translated is None)

        options = self._column_options(survey, columns, dataset)
        if source:
            options["usual_source"] = source
        warnings = []
        left = [column for column in survey.chosen if not columns[column]]
        if left and "columns" in options:
            warnings.append(f"Columns left as they were, as in the dataset's other shards: {list_names(left)}.")
        if late and self._options.get("beside"):
            warnings.append(
                f"Earlier shards had no text in {list_names(late)}, and so have no column for its translation. "
                "To give all the same columns, name them in `columns`."
            )
        return Agreed(options, Choices(columns, source), tuple(warnings))

    def _column_options(self, survey: Survey, columns: dict[str, bool | None], dataset: _Dataset) -> dict[str, Any]:
        """Name the dataset's columns, unless the job would choose the same, or should be refused."""
        everywhere = [column for column, is_translated in dataset.is_translated.items() if is_translated]
        if asked := asked_columns(self._options):
            parts = {name: {part.strip() for part in name.split(",")} for name in asked}
            is_misspelt = any(name not in everywhere and not parts[name] <= set(everywhere) for name in asked)
            lacks_some = not set(everywhere) <= set(survey.chosen)
            return {"columns": everywhere, "optional_columns": True} if lacks_some and not is_misspelt else {}
        here = [column for column, is_translated in columns.items() if is_translated]
        if set(here) == set(survey.chosen) or not everywhere:  # where there is no other prose, this shard's is taken
            return {}
        return {"columns": here or everywhere, "optional_columns": True}

    async def _dataset_for(self, shard: _Shard, survey: Survey) -> _Dataset:
        columns = frozenset(survey.values)
        if dataset := self._find(shard, columns):
            return dataset
        dataset = self._add(shard, columns)
        voters = self._voters(shard, dataset, lambda voter: any(voter.values.values()), by_language=False)
        _vote(dataset, [voter async for voter in voters])
        return dataset

    async def _decide_blank_columns(self, survey: Survey, dataset: _Dataset) -> None:
        """Search the other shards for text in this one's open columns, as it must get the same new columns as they."""
        blank = {column for column, count in survey.values.items() if not count} - dataset.blank
        for file, other in self._shards.items():
            if blank <= dataset.is_translated.keys():
                return
            if file not in self._searched:
                whole = await self._surveyor.survey(other.planned)
                self._searched[file] = Survey(whole.values, whole.chosen) if whole else None
            found = self._searched[file]
            if found and dataset.takes(other, frozenset(found.values)):
                _vote(dataset, [found])

    async def _source_for(self, shard: _Shard, survey: Survey, dataset: _Dataset) -> str | None:
        """The dataset's language, unless the user has stated one."""
        if str(self._options.get("source", "auto")).lower() not in ("auto", ""):
            return None
        if shard.languages not in dataset.sources:
            voters = self._voters(shard, dataset, lambda voter: bool(voter.texts), by_language=True)
            surveys = [voter async for voter in voters]
            if language := await self._detect(surveys or [survey]):
                dataset.sources[shard.languages] = language
        return dataset.sources.get(shard.languages)

    async def _voters(
        self, shard: _Shard, dataset: _Dataset, has_a_say: Callable[[Survey], bool], by_language: bool
    ) -> AsyncIterator[Survey]:
        """Some shards of the dataset, drawn first from those that are named like this one."""
        candidates: list[_Shard] = []
        for kind in _kinds_of(shard, by_language):
            members = self._by_kind[kind]
            candidates += random.Random(0).sample(members, min(len(members), _CANDIDATES))
        found = 0
        for candidate in dict.fromkeys(candidates):
            survey = await self._surveyor.survey(candidate.planned, is_remembered=True)
            if survey and has_a_say(survey) and dataset.takes(candidate, frozenset(survey.values)):
                yield survey
                found += 1
                if found == _VOTERS:
                    return

    async def _detect(self, surveys: list[Survey]) -> str | None:
        texts = []
        for survey in surveys:
            joined = " ".join(survey.texts)[: _DETECTED_TEXTS * _DETECTED_LENGTH]
            texts += [joined[start : start + _DETECTED_LENGTH] for start in range(0, len(joined), _DETECTED_LENGTH)]
        if not texts:
            return None
        reply = await self._connection.call("POST", "detect", _Detections, json={"text": texts})
        lengths: Counter[str] = Counter()
        for text, detection in zip(texts, reply.detections, strict=True):
            if detection.language:
                lengths[detection.language] += len(text)
        return max(lengths, key=lengths.__getitem__, default=None)

    def _find(self, shard: _Shard, columns: frozenset[str]) -> _Dataset | None:
        dataset = next((dataset for dataset in self._datasets if dataset.takes(shard, columns)), None)
        if dataset:
            dataset.schemas.setdefault(shard.series, columns)
        return dataset

    def _add(self, shard: _Shard, columns: frozenset[str]) -> _Dataset:
        self._datasets.append(_Dataset({shard.series: columns}))
        return self._datasets[-1]


def _vote(dataset: _Dataset, surveys: list[Survey]) -> None:
    """Decide the open columns that these shards have text in. A tie translates."""
    votes: Counter[str] = Counter()
    for survey in surveys:
        for column in survey.chosen:
            votes[column] += max(min(survey.values.get(column, _FULL_VOTE), _FULL_VOTE), 1)
        for column, count in survey.values.items():
            if count and column not in survey.chosen:
                votes[column] -= min(count, _FULL_VOTE)
    for column, vote in votes.items():
        dataset.is_translated.setdefault(column, vote >= 0)


def _shard_of(planned: PlannedFile) -> _Shard:
    path: PurePath = planned.file
    if planned.root and planned.destination:
        path = planned.destination.relative_to(planned.root)
    return _Shard(planned, series_of(path), languages_in(path))


def _kinds_of(shard: _Shard, by_language: bool) -> list[tuple[str, ...]]:
    """The kinds of shard that it is one of, the narrowest first: its series, and its type of file."""
    languages = (shard.languages,) if by_language else ()
    return [("series", shard.series, *languages), ("type", suffix_of(shard.planned.name).lower(), *languages)]
