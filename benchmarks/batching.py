"""What batching gains: 64 clients with one sentence each, against the same server with batches of one."""

import asyncio
import tempfile
from pathlib import Path

from harness.load import load, throughput
from harness.processes import Server
from standin import RELEASE
from standin.pairs import pairs
from standin.widen import widen


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "stand-in")
        widen(RELEASE, model)
        for mode in ("beam", "greedy"):
            bodies = [{"text": english, "target": "km", "mode": mode, "cache": False} for english, _ in pairs()]
            rates = []
            for options in ([], ["--batch-tokens", 1]):
                with Server("--model", model, *options, env={"TONLE_CACHE": scratch}) as server:
                    rates.append(throughput(asyncio.run(load(server.url, bodies, 64))))
            print(f"Stand-in, {mode}: {rates[0]:.0f} against {rates[1]:.0f} sentences/s, {rates[0] / rates[1]:.1f}x")


if __name__ == "__main__":
    main()
