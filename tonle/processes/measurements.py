"""The metrics of a process and its children, added up as if they were one process's."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from prometheus_client import REGISTRY, Metric

from tonle.processes.channel import Call

# The other gauges are about the whole server, and the parent keeps them.
_ADDED_GAUGES = ("process_resident_memory_bytes", "process_virtual_memory_bytes", "process_open_fds")


class Measure(Call):
    """Answered with `own_readings()`."""


class Reading(Struct, array_like=True):
    family: str
    name: str
    labels: dict[str, str]
    value: float


def own_readings() -> list[Reading]:
    """Those of this process's values that can be added to another's."""
    return [
        Reading(family.name, sample.name, sample.labels, sample.value)
        for family in REGISTRY.collect()
        if family.type in ("counter", "histogram") or family.name in _ADDED_GAUGES
        for sample in family.samples
    ]


def add_up(readings: Iterable[Reading]) -> list[Reading]:
    """One reading for each series."""
    totals: dict[object, Reading] = {}
    for reading in readings:
        series = (reading.name, *sorted(reading.labels.items()))
        total = totals.setdefault(series, Reading(reading.family, reading.name, reading.labels, 0))
        total.value += reading.value
    return list(totals.values())


def lasting(readings: Iterable[Reading]) -> list[Reading]:
    """What still counts once their process has ended. Without it, a counter would seem to have been reset."""
    return [reading for reading in readings if reading.family not in _ADDED_GAUGES]


class CombinedMetrics:
    """A Prometheus collector of this process's metrics, with others' readings added in."""

    def __init__(self, others: list[Reading]) -> None:
        self._others = others

    def collect(self) -> Iterator[Metric]:
        for family in REGISTRY.collect():
            if not self._others:
                yield family
                continue
            own = [Reading(family.name, sample.name, sample.labels, sample.value) for sample in family.samples]
            others = [reading for reading in self._others if reading.family == family.name]
            combined = Metric(family.name, family.documentation, family.type)
            for total in add_up(own + others):
                combined.add_sample(total.name, total.labels, total.value)
            yield combined
