"""Give each parser damaged and repetitive input. Each must give a result or a refusal, in linear time."""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from itertools import count
from pathlib import Path

from benchmarks.fuzz.mutations import Mutator
from benchmarks.fuzz.originals import Originals, make_originals
from benchmarks.fuzz.parsers import Case, parse
from benchmarks.fuzz.pieces import names_in_parser
from benchmarks.fuzz.trials import Outcome, Trials
from benchmarks.report import table

# These are judgements.
# The characters of one thing repeated, each with how many times as long as a tenth of them they may take.
# Linear growth gives 10 and quadratic 100, but less for a short run, most of whose time goes on the rest of the input.
_RUN_LENGTHS = {15_000: 12, 50_000: 18, 200_000: 30}
_LEAST_SECONDS_A_CHARACTER = 1e-6  # what is faster needs no second look
_REPETITIVE_SHARE = 0.6  # of the time


class Campaign:
    """Tries inputs, counts their outcomes, and saves the first input that shows each fault."""

    def __init__(self, originals: Originals, trials: Trials, failures: Path) -> None:
        self.counts = {suffix: Counter[str]() for suffix in originals}
        self.faults: set[str] = set()
        self._originals = originals
        self._trials = trials
        self._failures = failures

    def try_damaged(self, suffix: str, seed: int) -> None:
        case = self._case(suffix, seed)
        self._record(case, self._trials.run(case))

    def try_repetitive(self, suffix: str, seed: int) -> None:
        """Time a run, and one ten times as long. Longer and longer runs confirm that the time grows too fast."""
        self.counts[suffix]["Repetitive"] += 1
        for length in _RUN_LENGTHS:
            case = self._case(suffix, seed, length)
            outcome = self._trials.run(case)
            if outcome.fault or outcome.cpu_seconds < _LEAST_SECONDS_A_CHARACTER * length:
                break
            tenth = self._trials.run(self._case(suffix, seed, length // 10))
            if outcome.cpu_seconds < _RUN_LENGTHS[length] * tenth.cpu_seconds:
                break
        else:
            if tenth.has_result == outcome.has_result:
                fault = f"{outcome.cpu_seconds:.2f} s, and {tenth.cpu_seconds:.3f} s at a tenth of the size"
                outcome = outcome._replace(fault=fault, details=fault)
        self._record(case, outcome)

    def _case(self, suffix: str, seed: int, repeat: int = 0) -> Case:
        mutator = Mutator(suffix, seed, repeat, names_in_parser(suffix))
        return Case(suffix, seed, mutator.mutate(self._originals[suffix]))

    def _record(self, case: Case, outcome: Outcome) -> None:
        if not outcome.fault:
            self.counts[case.suffix]["Results" if outcome.has_result else "Refusals"] += 1
            return
        self.counts[case.suffix]["Failures"] += 1
        if outcome.fault not in self.faults:
            self.faults.add(outcome.fault)
            self._failures.mkdir(parents=True, exist_ok=True)
            (self._failures / case.name).write_bytes(case.content)
            (self._failures / f"{case.name}.log").write_text(outcome.details, "utf-8", "backslashreplace")
            print(f"{self._failures / case.name}: {outcome.fault}", flush=True)


def fuzz(campaign: Campaign, minutes: float, first_seed: int) -> None:
    """Give each parser the same time, and share that between the two kinds of input."""
    shares = {campaign.try_damaged: 1 - _REPETITIVE_SHARE, campaign.try_repetitive: _REPETITIVE_SHARE}
    spent = {(attempt, suffix): 0.0 for attempt in shares for suffix in campaign.counts}
    deadline = time.monotonic() + 60 * minutes
    for seed in count(first_seed):
        started = time.monotonic()
        if started > deadline:
            return
        attempt, suffix = min(spent, key=spent.__getitem__)
        attempt(suffix, seed)
        spent[attempt, suffix] += (time.monotonic() - started) / shares[attempt]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="more files to start from, beside the samples")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=random.randrange(10**9), help="by default, a new one each time")
    parser.add_argument("--only", nargs="+", metavar="SUFFIX", help="such as .docx, .request-html, .icu or .glossary")
    parser.add_argument("--failures", type=Path, default=Path(tempfile.gettempdir(), "tonle-fuzz"), help="a folder")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="run one saved input, whose name holds its seed")
    arguments = parser.parse_args()
    if saved := arguments.replay:
        print("A result" if parse(Case(saved.suffix, int(saved.stem), saved.read_bytes())) else "A refusal")
        return

    originals = make_originals(arguments.folders)
    if unknown := set(arguments.only or []) - set(originals):
        parser.error(f"there is no input for {' '.join(unknown)}. Choose from {' '.join(originals)}")
    chosen = {suffix: originals[suffix] for suffix in arguments.only or sorted(originals)}
    with closing(Trials()) as trials:
        campaign = Campaign(chosen, trials, arguments.failures)
        fuzz(campaign, arguments.minutes, arguments.seed)
    columns = ["Results", "Refusals", "Failures", "Repetitive"]
    rows = [[suffix, *(counts[column] for column in columns)] for suffix, counts in campaign.counts.items()]
    print(table(["Input", *columns], rows))
    print(f"\n{len(campaign.faults)} faults in {arguments.minutes:g} minutes, from seed {arguments.seed}.")
    sys.exit(bool(campaign.faults))


if __name__ == "__main__":
    main()
