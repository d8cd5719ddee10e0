"""Overload Tonle, kill its processes and send it bad bodies. Run it on a machine that is otherwise idle."""

import argparse
import sys
from pathlib import Path

from benchmarks.faults import bodies, overload, processes, upgrade
from benchmarks.report import machine, publish, table

PARTS = {"overload": overload.checks, "processes": processes.checks, "bodies": bodies.checks}
PARTS["upgrade"] = lambda: upgrade.checks(arguments.old_tonle) if arguments.old_tonle else []

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", choices=PARTS, help="run one part, and leave the published table as it is")
parser.add_argument("--out", type=Path, default=Path("docs"), help="the folder of benchmarks.md")
parser.add_argument("--old-tonle", type=Path, help="an older version's `tonle` program, to upgrade from")
arguments = parser.parse_args()
if arguments.only == "upgrade" and not arguments.old_tonle:
    parser.error("--only upgrade needs --old-tonle")

rows = []
for part in [arguments.only] if arguments.only else PARTS:
    for check in PARTS[part]():
        rows.append((check.name, check.measured, "passed" if check.passed else "FAILED"))
        print(*rows[-1], sep=": ", flush=True)
if not arguments.only:
    arguments.out.mkdir(parents=True, exist_ok=True)
    publish(arguments.out / "benchmarks.md", "faults", f"{table(['Fault', 'Measured', ''], rows)}\n\nOn {machine()}.")
sys.exit(any(verdict != "passed" for *_, verdict in rows))
