"""Storm both kinds of deployment in turn, while an ordinary user works on each. Nothing may be wrong, lost or grow."""

import argparse
import sys
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from benchmarks.faults import Check
from benchmarks.faults.callers import FAIR, CallerProcess
from benchmarks.faults.deployments import embedded, full_shape_model, with_redis
from benchmarks.faults.memory_cap import MemoryCap, add_cap_option
from benchmarks.report import machine, publish, table
from benchmarks.soak.behaviours import ORDINARY, finish_jobs
from benchmarks.soak.levels import ALLOWED, Growth, growth, measure
from benchmarks.soak.storms import Target
from tests.harness.processes import Worker

# Judgements.
_MEMORY_MB = 4096  # two small hosts
_KEEP = ("--keep-days", 120 / 86400)  # so that the data folder is full within the warm-up
# A restart hides a leak, so the processes that are measured are killed only in this first share of the time.
_KILLING_SHARE = 1 / 3
_SETTLING_SECONDS = 5  # after a storm, before the levels are measured


def soak(minutes: float, storm_seconds: float) -> tuple[list[Target], list[Growth]]:
    with ExitStack() as stack:
        model = stack.enter_context(full_shape_model())
        alone = Target(stack.enter_context(embedded(model, *_KEEP)))
        distributed = stack.enter_context(with_redis(model, *_KEEP))
        spare = stack.enter_context(Worker(distributed.processes["Redis"].url, "--model", model, "--replicas", 1))
        targets = [alone, Target(distributed, spare)]
        with ExitStack() as working:
            users = [working.enter_context(_user(target)) for target in targets]
            _storm_in_turn(targets, 60 * minutes, storm_seconds)
        for target, user in zip(targets, users, strict=True):
            target.calls += user.calls
    return targets, [each for target in targets for each in _growth(target)]


def _user(target: Target) -> CallerProcess:
    return CallerProcess(target.deployment.api.url, target.deployment.add_key(), ORDINARY, finish_jobs)


def _storm_in_turn(targets: list[Target], seconds: float, storm_seconds: float) -> None:
    started = time.monotonic()
    while (elapsed := time.monotonic() - started) < seconds:
        kill_all = elapsed < _KILLING_SHARE * seconds
        for target in targets:
            target.storm(storm_seconds, kill_all)
        time.sleep(_SETTLING_SECONDS)
        for target in targets:
            levels = measure(target.deployment)
            print(*(f"{name} {level:.0f} {unit};" for (name, unit), level in levels.items()), flush=True)
            if not kill_all:
                target.levels.append(levels)


def _growth(target: Target) -> list[Growth]:
    """Of the storms since the last restart, the first third warms up. The last third is compared with the second."""
    third = len(target.levels) // 3
    if not third:
        return []
    return growth(target.levels[third : 2 * third], target.levels[-third:])


def _checks(targets: list[Target], growths: list[Growth]) -> list[Check]:
    verdicts = Counter[str]()
    faults = Counter[str]()
    for target in targets:
        for call in target.calls:
            is_excused = any(outage.excuses(call) for outage in target.outages)
            verdicts["excused" if is_excused else call.verdict] += 1
            if not is_excused and call.verdict not in FAIR:
                faults[f"{target.deployment.name}, {call.what}: {call.verdict}, {call.status}"] += 1
    for fault, count in faults.items():
        print(f"{count} times {fault}")
    jobs = sum(1 for target in targets for call in target.calls if call.what == "a job's end")
    kills = sum(target.kills for target in targets)
    grown = [f"{each.name} ({each.unit})" for each in growths if each.is_too_much]
    return [
        Check(
            "Wrong answers",
            f"{verdicts['wrong']}, beside {verdicts['right']} right and {verdicts['refused']} refused",
            verdicts["right"] > 0 and not verdicts["wrong"],
        ),
        Check("Lost jobs", f"{verdicts['lost']} of {jobs}, through {kills} kills", jobs > 0 and not verdicts["lost"]),
        Check(
            "Errors",
            f"{verdicts['error']}, beside {verdicts['excused']} of 503, 504 or no answer around a kill",
            not verdicts["error"],
        ),
        Check(
            f"Growth of more than {ALLOWED['MB']} MB, or {ALLOWED['count']} keys, entries or open files",
            (", ".join(grown) or "none") if growths else "the run was too short to tell",
            bool(growths) and not grown,
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--storm-seconds", type=float, default=25)
    parser.add_argument("--out", type=Path, default=Path("docs"), help="the folder of benchmarks.md")
    add_cap_option(parser, _MEMORY_MB)
    arguments = parser.parse_args()

    with MemoryCap(arguments.memory_mb) as cap:
        try:
            targets, growths = soak(arguments.minutes, arguments.storm_seconds)
        finally:
            print(*cap.check()[:2], sep=": ")  # which may be why a process has ended
    checks = [*_checks(targets, growths), cap.check()]
    verdicts = [[check.name, check.measured, "passed" if check.passed else "FAILED"] for check in checks]
    shown = [each for each in growths if each.unit != "open files" or each.is_too_much]
    levels = [[f"{each.name} ({each.unit})", f"{each.warm:.0f}", f"{each.end:.0f}"] for each in shown]
    parts = [
        table(["Soak", "Measured", ""], verdicts),
        table(["", "After warm-up", "At the end"], levels),
        f"{arguments.minutes:g} minutes on {machine()}.",
    ]
    arguments.out.mkdir(parents=True, exist_ok=True)
    publish(arguments.out / "benchmarks.md", "soak", "\n\n".join(parts))
    sys.exit(not all(check.passed for check in checks))


if __name__ == "__main__":
    main()
