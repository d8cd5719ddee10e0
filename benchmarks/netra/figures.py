"""Looks figures up in the measured rows, and names the loads."""

from typing import Any, NamedTuple

from benchmarks.netra.names import BEAM_SIZES

RATE = "sentences_a_second"
_MODE_TITLES = {"greedy": "Greedy", "beam": f"Beam {BEAM_SIZES['beam']}"}


class Case(NamedTuple):
    """A target and a way of searching: a column of the tables."""

    target: str
    mode: str

    @property
    def title(self) -> str:
        return f"{_MODE_TITLES[self.mode]} into {self.target}"


class Figure(NamedTuple):
    """Says which figure is meant, in any case."""

    measure: str
    contender: str
    name: str = RATE


class Figures:
    def __init__(self, results: dict[str, Any]) -> None:
        self.rows = results["rows"]
        self.cases = list(dict.fromkeys(_case_of(row) for row in self.rows))
        self.titles = _titles(results["sizes"])
        self._by_key = {(row["measure"], row["contender"], _case_of(row)): row for row in self.rows}

    def contenders(self, measure: str) -> list[str]:
        return list(dict.fromkeys(row["contender"] for row in self.rows if row["measure"] == measure))

    def get(self, figure: Figure, case: Case) -> float | None:
        """None where it was not measured."""
        row = self._by_key.get((figure.measure, figure.contender, case), {})
        return row.get(figure.name)


def _case_of(row: dict[str, Any]) -> Case:
    return Case(row["target"], row["mode"])


def _titles(sizes: dict[str, Any]) -> dict[str, str]:
    """What the tables call each measure, in their order."""
    clients = f"{sizes['clients']} clients"
    return {
        "one": "One sentence",
        "short": "One short sentence",
        "news": "One news-length sentence",
        "clients": clients,
        "list": _lists_title(sizes["lists"]),
        "news list": f"{_lists_title(sizes['news_lists'])}, news-length",
        "bulk": f"{sizes['job_sentences']:,} lines",
        "beside a job": "One client beside a job (the job's rate)",
        "small list": "The small stand-in, lists",
        "small clients": f"The small stand-in, {clients}",
    }


def _lists_title(lists: dict[str, int]) -> str:
    if lists["at_once"] == 1:
        return f"A list of {lists['length']}"
    return f"{lists['at_once']} lists of {lists['length']} at once"
