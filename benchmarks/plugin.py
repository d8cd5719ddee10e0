"""What batching gains an installed plug-in, when many callers each send one sentence at a time."""

import argparse
import asyncio
import time
from pathlib import Path

from benchmarks.report import machine, publish, table
from tonle.options import Options
from tonle.pipeline.pipeline import Pipeline
from tonle.settings import Hardware
from workers.models.loading import EmbeddedBackend

_CALLERS = 64


async def measure(model: str, hardware: Hardware, options: Options, lines: list[str]) -> tuple[float, float, list[str]]:
    """The seconds by the clock and of CPU time, and the translations."""
    backend = EmbeddedBackend([model], hardware)
    await backend.load()
    await Pipeline(backend.catalog, options).translate_texts(["This sentence loads the language detector."])
    waiting = iter(enumerate(lines))
    translations = [""] * len(lines)

    async def call() -> None:
        for index, line in waiting:
            (translation,) = await Pipeline(backend.catalog, options).translate_texts([line])
            translations[index] = translation.text

    started = time.perf_counter()
    cpu_started = time.process_time()
    await asyncio.gather(*(call() for _ in range(_CALLERS)))
    return time.perf_counter() - started, time.process_time() - cpu_started, translations


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("english", type=Path, help="A sentence on each line")
    parser.add_argument("--model", default="t5-onnx")
    parser.add_argument("--target", default="de")
    parser.add_argument("--lines", type=int, default=200)
    parser.add_argument("--out", type=Path, default=Path("docs"))
    arguments = parser.parse_args()
    lines = list(dict.fromkeys(arguments.english.read_text("utf-8").splitlines()))[: arguments.lines]
    options = Options(source="en", target=arguments.target)
    seconds_alone, cpu_alone, alone = await measure(arguments.model, Hardware(batch_tokens=1), options, lines)
    seconds, cpu, batched = await measure(arguments.model, Hardware(), options, lines)
    same = [one for one, other in zip(alone, batched, strict=True) if one == other]
    rows = [
        ["Throughput with batching, against `--batch-tokens 1`", f"{seconds_alone / seconds:.1f}x"],
        ["The same, for each second of CPU time", f"{cpu_alone / cpu:.1f}x"],
        ["Lines that come out the same both ways", f"{len(same)} of {len(lines)}"],
    ]
    note = f"`{arguments.model}` on lines of `{arguments.english.name}`, from {_CALLERS} callers. {machine()}."
    publish(arguments.out / "benchmarks.md", "plugin", f"{table(['Measure', 'Measured'], rows)}\n\n{note}")


if __name__ == "__main__":
    asyncio.run(main())
