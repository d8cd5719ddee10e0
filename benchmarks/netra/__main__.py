"""Runs the comparison, and writes its JSON, its tables and its chart."""

import argparse
import json
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

from benchmarks import netra
from benchmarks.baselines import libretranslate
from benchmarks.netra import report
from benchmarks.netra.comparison import Comparison
from benchmarks.netra.lineup import Lineup
from benchmarks.netra.names import BEAM_SIZES
from benchmarks.netra.sizes import BY_DEVICE, QUICK
from benchmarks.report import machine


def main() -> None:
    parser = argparse.ArgumentParser(description=netra.__doc__, allow_abbrev=False)
    parser.add_argument("--device", choices=list(BY_DEVICE), default="cpu")
    parser.add_argument("--targets", nargs="+", choices=["km", "en"], default=["km", "en"])
    parser.add_argument("--quick", action="store_true", help="tiny loads, only to see that everything runs")
    parser.add_argument("--out", type=Path, help="where the JSON, the chart and the tables go (default: docs)")
    arguments = parser.parse_args()
    if arguments.quick and not arguments.out:
        parser.error("--quick needs --out, so that its figures stay out of the docs")

    results = measure(arguments.device, arguments.targets, arguments.quick)
    folder = arguments.out or Path("docs")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"netra-{arguments.device}.json").write_text(json.dumps(results, indent=1) + "\n")
    report.write(results, folder)


def measure(device: str, targets: list[str], quick: bool) -> dict[str, Any]:
    sizes = QUICK if quick else BY_DEVICE[device]
    rows = []
    with ExitStack() as stack:
        lineup = Lineup(stack, device, sizes.client_processes)
        for target in targets:
            for mode in BEAM_SIZES:
                rows += Comparison(lineup, sizes, target, mode).run()
    return {
        "weights": lineup.weights,
        "device": device,
        "machine": describe_machine(device),
        "quick": quick,
        "sizes": asdict(sizes),
        "libretranslate": libretranslate.version() if lineup.libretranslate else None,
        "libretranslate_failure": lineup.libretranslate_failure,
        "peak_bytes": lineup.memory.peak_bytes,
        "ready_seconds": round(lineup.ready_seconds, 3),
        "rows": rows,
    }


def describe_machine(device: str) -> str:
    if device == "cpu":
        return machine()
    import torch

    return f"one {torch.cuda.get_device_name(0)} and {machine()}"


if __name__ == "__main__":
    main()
