"""Tonle beside every other way to run Netra, on the same weights and in the same run.

It uses the real Netra if that can be downloaded, and otherwise the full-shape stand-in. Contenders take turns in short
rounds, so that a busy machine slows them all alike.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

import loky
import numpy as np

from benchmarks import interfaces, netra_report
from benchmarks.baselines.runner import Baseline
from benchmarks.interfaces import Timed
from benchmarks.report import machine
from converters.sources import NETRA, fetch
from tests.harness.processes import Server, tonle
from tests.standin import RELEASE
from tests.standin.pairs import pairs
from tests.standin.widen import widen
from tonle.errors import ModelError
from tonle.models.tokenizer import load_tokenizer
from tonle.text.preparation import prepare

MODES = {"greedy": 1, "beam": 5}
Contender = Callable[[list[str]], Timed]


class Comparison:
    def __init__(self, stack: ExitStack, device: str, rounds: int) -> None:
        self.device, self.rounds, self.rows, self._stack = device, rounds, [], stack
        self.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        try:
            self.release, self.weights = fetch(NETRA) / "pytorch", "Netra"
        except ModelError:
            self.release, self.weights = self.scratch / "release", "stand-in"
            widen(RELEASE, self.release)
        self.model = self.scratch / "model"
        precision = "int8" if device == "cpu" else "float16"
        tonle("convert", self.release, "--out", self.model, "--quantization", precision, check=True)
        self.tokenizer = load_tokenizer("sentencepiece", (self.model / "tokenizer.model").read_bytes())
        self.options = ["--device", device]
        started = time.perf_counter()
        self.embedded = stack.enter_context(Server("--model", self.model, *self.options))
        self.facts: dict[str, Any] = {"ready_seconds": time.perf_counter() - started}
        self.unbatched = stack.enter_context(Server("--model", self.model, "--batch-tokens", 1, *self.options))
        self.redis, self.redis_processes = stack.enter_context(interfaces.through_redis(self.model, *self.options))
        self.baselines = self._baselines()

    def _baselines(self) -> dict[str, list[Baseline]]:
        """Each runtime in the thread layouts that it may do best with."""
        from benchmarks.baselines.pytorch import export_onnx

        def start(runtime: str, *arguments: object, workers: int = 1) -> Baseline:
            return self._stack.enter_context(closing(Baseline(self.model, runtime, arguments, workers)))

        cpus = loky.cpu_count() if self.device == "cpu" else 2
        found = {
            "PyTorch": [start("PyTorch", self.release, self.device)],
            "CTranslate2": [start("Bare", self.model, self.device, n, cpus // n, workers=n) for n in (cpus, 1)],
        }
        if self.device == "cpu":
            export_onnx(self.release, self.scratch)
            found["ONNX Runtime float32"] = [start("Onnx", self.scratch, "float32", cpus, False)]
            found["ONNX Runtime int8"] = [
                start("Onnx", self.scratch, "int8", cpus // n, True, workers=n) for n in (cpus, 1)
            ]
        return found

    def tuned(self, name: str, texts: list[str], target: str, mode: str, batches: tuple[int, ...]) -> Contender:
        """The layout and batch size that are fastest on a trial. A batch of 0 is one sentence at a time."""
        choices = [
            partial(each.run, target=target, beam_size=MODES[mode], batch=batch)
            for each in self.baselines[name]
            for batch in batches
        ]
        for each in self.baselines[name]:
            each.run(texts[:3], target, MODES[mode], 0)
        trial = texts[: 128 if any(batches) else 4]
        if any(batches):  # first the layout, at a middling batch size, and then the size
            best = min(choices[len(batches) // 2 :: len(batches)], key=lambda choice: choice(trial)[2])
            choices = [choice for choice in choices if choice.func == best.func]
        return min(choices, key=lambda choice: choice(trial)[2])

    def compare(
        self, measure: str, target: str, mode: str, turns: list[list[str]], contenders: dict[str, Contender]
    ) -> None:
        expected = dict(pairs() if target == "km" else map(reversed, pairs()))
        runs: dict[str, list[Timed]] = {name: [] for name in contenders}
        for texts in turns:
            for name, contender in contenders.items():
                runs[name].append(contender(texts))
        for name, timed in runs.items():
            outputs, latencies = ([each for run in timed for each in run[index]] for index in (0, 1))
            seconds = statistics.median(run[2] / len(run[0]) for run in timed)
            tokens = np.mean(
                [len(self.tokenizer.encode(prepare(text, ["khmer_words"] * (target == "km")))) + 1 for text in outputs]
            )
            wanted = [expected[text] for texts in turns for text in texts]
            row = {"measure": measure, "target": target, "mode": mode, "contender": name}
            row |= {"sentences_a_second": 1 / seconds, "tokens_a_second": tokens / seconds}
            row |= {f"p{p}": np.percentile(latencies, p) * 1000 for p in (50, 95, 99) if latencies}
            self.rows.append(row | {"as_expected": np.mean([a == b for a, b in zip(outputs, wanted, strict=True)])})
            print(
                {
                    key: round(float(value), 2) if isinstance(value, float) else value
                    for key, value in self.rows[-1].items()
                },
                flush=True,
            )

    def run(self, target: str, mode: str) -> None:
        side = 0 if target == "km" else 1
        texts = [pair[side] for pair in pairs()]
        short, long = (
            [pair[side] for pair in pairs() if (len(pair[0].split()) <= 12) == wanted] for wanted in (True, False)
        )
        servers = {"Tonle": self.embedded, "Tonle through Redis": self.redis}

        def over_http(clients: int, **others: Server) -> dict[str, Contender]:
            return {
                name: partial(interfaces.requests, server, target=target, mode=mode, clients=clients)
                for name, server in (servers | others).items()
            }

        def as_list(server: Server, texts: list[str]) -> Timed:
            return interfaces.requests(server, [texts], target, mode, 1)

        singly = {name: self.tuned(name, texts, target, mode, (0,)) for name in self.baselines} | over_http(1)
        for contender in over_http(1).values():
            contender(texts[:3])
        for measure, chosen in (
            ("short", short[:: len(short) // 20][:20]),
            ("long", long[:: len(long) // 20][:20]),
            ("one", texts[5::16]),
        ):
            self.compare(measure, target, mode, [chosen[turn::4] for turn in range(4)], singly)
        self.compare("clients", target, mode, [texts * 2] * self.rounds, over_http(64))
        batches = (8, 16, 32, 64) if self.device == "cpu" else (64, 128, 500)
        lists = {
            name: self.tuned(name, texts, target, mode, batches)
            for name in self.baselines
            if name.startswith(("CTranslate2", "ONNX Runtime int8"))
        }
        lists |= {name: partial(as_list, server) for name, server in servers.items()}
        self.compare("list", target, mode, [texts[:500]] * self.rounds, lists)
        if target == "km":
            self.compare(
                "unbatched",
                target,
                mode,
                [texts],
                {"Tonle": over_http(64)["Tonle"], "Batches of one": over_http(64, one=self.unbatched)["one"]},
            )
            self.bulk(texts, mode, servers)

    def bulk(self, texts: list[str], mode: str, servers: dict[str, Server]) -> None:
        """The sentences come round again only after a job's largest chunk, so none is translated once for two."""
        bulk = texts * 4
        contenders: dict[str, Contender] = {
            "Lists": lambda _: interfaces.requests(self.embedded, [texts] * 4, "km", mode, 1)
        }
        contenders |= {
            f"Job, {name}": partial(interfaces.job, server, target="km", mode=mode) for name, server in servers.items()
        }
        contenders["Command line"] = lambda texts: interfaces.command_line(self.model, texts, "km", mode, *self.options)
        self.embedded.stop(), self.embedded.start(), self.embedded.wait_for_log("Ready at")  # forget its callers
        self.compare("bulk", "km", mode, [bulk], dict(reversed(contenders.items())))
        for name, server in servers.items():
            idle = interfaces.requests(server, texts[5::16], "km", mode, 1)[1]
            latencies, seconds = interfaces.beside_a_job(server, texts[5::16], bulk, mode, 0.25)
            row = {
                "measure": "beside a job",
                "target": "km",
                "mode": mode,
                "contender": name,
                "sentences_a_second": len(bulk) / seconds,
            }
            self.rows.append(
                row
                | {"idle_p50": np.median(idle) * 1000}
                | {f"p{p}": np.percentile(latencies, p) * 1000 for p in (50, 95, 99)}
            )
            print(self.rows[-1], flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--targets", nargs="+", choices=["km", "en"], default=["km", "en"])
    parser.add_argument("--out", type=Path, default=Path("docs"), help="where the JSON, the chart and the tables go")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        comparison, peak = Comparison(stack, arguments.device, arguments.rounds), 0
        for target in arguments.targets:
            for mode in MODES:
                comparison.run(target, mode)
                peak = max(peak, comparison.embedded.peak_memory())
        names = ("Redis", "worker", "API", "job worker")
        memory = {"embedded": peak} | {
            name: each.peak_memory() for name, each in zip(names, comparison.redis_processes, strict=True)
        }
    results = {"weights": comparison.weights, "device": arguments.device, "machine": machine(), "peak_bytes": memory}
    results |= comparison.facts | {"rows": comparison.rows}
    arguments.out.mkdir(exist_ok=True)
    text = json.dumps(
        json.loads(json.dumps(results, default=float), parse_float=lambda number: round(float(number), 3)), indent=1
    )
    (arguments.out / f"netra-{arguments.device}.json").write_text(text + "\n")
    netra_report.write(results, arguments.out)


if __name__ == "__main__":
    main()
