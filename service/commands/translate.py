"""`tonle translate`."""

import asyncio
import sys
from pathlib import Path

from tqdm import tqdm

from tonle.encoding import decode
from tonle.errors import BadRequest
from tonle.options import Options
from tonle.pipeline.pipeline import Pipeline
from tonle.pipeline.texts import translate_texts
from tonle.settings import Hardware
from workers.loading import LocalModels


async def translate(
    files: list[Path], output: Path | None, options: Options, url: str | None, models: list[str], hardware: Hardware
) -> None:
    if output and any(output.exists() and output.samefile(file) for file in files):
        raise BadRequest(f"{output} is an input, and is never overwritten. Choose another -o.")
    texts = [decode(file.read_bytes(), file.name) for file in files] or [decode(sys.stdin.buffer.read(), "The input")]
    lines = "".join(texts).splitlines(keepends=True)
    local = LocalModels(models, hardware)
    await local.load()
    pipeline, result = Pipeline(local.catalog, options), []
    with tqdm(total=len(lines), unit=" lines", disable=None) as bar:
        for start in range(0, len(lines), 500):
            result += await translate_texts(pipeline, lines[start : start + 500])
            bar.update(len(result) - bar.n)
    data = "".join(each.text for each in result).encode()
    await asyncio.to_thread(output.write_bytes if output else sys.stdout.buffer.write, data)
