"""Overload Tonle, flood it, kill its processes and send it bad bodies. Run it on a machine that is otherwise idle."""

import argparse
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.faults import Check, bodies, fairness, neighbours, overload, processes, upgrade
from benchmarks.faults.memory_cap import MemoryCap, add_cap_option
from benchmarks.report import machine, publish, table

PARTS = {
    "overload": overload.checks,
    "fairness": fairness.checks,
    "neighbours": neighbours.checks,
    "processes": processes.checks,
    "bodies": bodies.checks,
}
_MEMORY_MB = 2048  # a judgement: a small host


def run(parts: dict[str, Callable[[], Iterable[Check]]], memory_mb: int) -> Iterator[Check]:
    with MemoryCap(memory_mb) as cap:
        for part, checks in parts.items():
            try:
                yield from checks()
            except Exception as error:  # as when the cap has killed its server. The other parts still run
                traceback.print_exc()
                yield Check(f"The part `{part}`", f"stopped with {type(error).__name__}", False)
    yield cap.check()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", choices=[*PARTS, "upgrade"], help="run one part, and leave the published table as it is"
    )
    parser.add_argument("--out", type=Path, default=Path("docs"), help="the folder of benchmarks.md")
    parser.add_argument("--old-tonle", type=Path, help="an older version's `tonle` program, to upgrade from")
    add_cap_option(parser, _MEMORY_MB)
    arguments = parser.parse_args()
    parts = dict(PARTS)
    if arguments.old_tonle:
        parts["upgrade"] = partial(upgrade.checks, arguments.old_tonle)
    elif arguments.only == "upgrade":
        parser.error("--only upgrade needs --old-tonle")
    if arguments.only:
        parts = {arguments.only: parts[arguments.only]}

    rows = []
    for check in run(parts, arguments.memory_mb):
        rows.append((check.name, check.measured, "passed" if check.passed else "FAILED"))
        print(*rows[-1], sep=": ", flush=True)
    if not arguments.only:
        arguments.out.mkdir(parents=True, exist_ok=True)
        text = f"{table(['Fault', 'Measured', ''], rows)}\n\nOn {machine()}."
        publish(arguments.out / "benchmarks.md", "faults", text)
    sys.exit(any(verdict != "passed" for *_, verdict in rows))


if __name__ == "__main__":
    main()
