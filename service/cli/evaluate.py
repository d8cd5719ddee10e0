"""`tonle eval`: quality and speed through the real pipeline."""

import json
import logging
import sys
import time
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from msgspec.structs import replace
from tqdm import tqdm

from service.cli.scoring import System, print_reports, sample_of, score
from tonle.encoding import decode
from tonle.errors import BadRequest, ModelError
from tonle.languages import base_code
from tonle.models.backend import Catalog
from tonle.models.routing import Router
from tonle.options import Options
from tonle.pipeline.pipeline import Pipeline, Translation
from tonle.settings import Hardware, Limits
from tonle.text.khmer.khmer import ZERO_WIDTH_SPACE
from workers.batcher import Batcher
from workers.models.loading import EmbeddedBackend

log = logging.getLogger(__name__)

# A judgement: enough to fill the batches, while the progress bar still moves.
_LINES_AT_ONCE = 2000


@dataclass
class Evaluation:
    source_file: Path
    reference_file: Path
    models: list[str]
    modes: list[str]
    options: Options
    hardware: Hardware
    spbleu: bool = False
    as_json: bool = False
    translations: Path | None = None  # a folder to write them to


async def evaluate(asked: Evaluation) -> None:
    """Translate a file line by line, with each model and mode, and print the scores and the speeds."""
    options = asked.options
    options.check(Limits())
    sources, references = read_parallel(asked.source_file, asked.reference_file)
    if asked.translations:
        asked.translations.mkdir(parents=True, exist_ok=True)
    with redirect_stdout(sys.stderr):  # what a plug-in prints is no part of the report
        systems = await _run_all(asked, sources)
    reports = score(systems, references, asked.spbleu)
    if asked.as_json:
        print(json.dumps(reports if len(reports) > 1 else reports[0], indent=2))
    else:
        print_reports(reports)


async def _run_all(asked: Evaluation, sources: list[str]) -> list[System]:
    options = asked.options
    local = EmbeddedBackend(asked.models, asked.hardware)
    await local.load()
    if local.catalog.failures:
        raise ModelError(f"{local.catalog.failures[0].name} cannot be scored. Mend the cause above, or leave it out.")

    systems = []
    for model, mode in product(await _models_to_score(local.catalog, options, sources), dict.fromkeys(asked.modes)):
        system = await _run(local, replace(options, model=model, mode=mode), sources)
        systems.append(system)
        if asked.translations:
            _write_translations(system, asked.translations, options.target)
    return systems


async def _run(local: EmbeddedBackend, options: Options, sources: list[str]) -> System:
    # What is loaded on first use, such as a word breaker, must not count against the first row's speed.
    await Pipeline(local.catalog, options).translate_texts(sample_of(sources)[:1])
    started = time.perf_counter()
    translations = await _translate_lines(Pipeline(local.catalog, options), sources)
    seconds = time.perf_counter() - started
    batchers = _batchers_used(local.batchers, translations)
    model = "+".join(batcher.manifest.name for batcher in batchers)
    warned = [(number, each.warnings[0]) for number, each in enumerate(translations, 1) if each.warnings]
    if warned:
        log.warning("The first warning of %s (%s) is for line %d: %s", model, options.mode, *warned[0])
    return System(
        model=model,
        mode=options.mode,
        outputs=[translation.text for translation in translations],
        seconds=seconds,
        lines_with_warnings=len(warned),
        signature=_signature(batchers, options),
    )


def _write_translations(system: System, folder: Path, target: str) -> None:
    name = f"{system.model}.{system.mode}.{base_code(target)}.txt".replace("/", "_")
    (folder / name).write_text("".join(line + "\n" for line in system.outputs), "utf-8")


async def _models_to_score(catalog: Catalog, options: Options, sources: list[str]) -> list[str | None]:
    """The names of the models that have the pair. If none has, None stands for all together, as a server uses them."""
    names = [model.manifest.name for model in catalog.models]
    if len(names) == 1:
        return [None]
    source = await _source_language(catalog, options, sources)
    able = [name for name in names if _has_pair(catalog, name, source, options.target)]
    if not able:
        return [None]
    for name in names:
        if name not in able:
            log.warning("%s is not scored: it does not translate from %s to %s.", name, source, options.target)
    return [*able]


async def _source_language(catalog: Catalog, options: Options, sources: list[str]) -> str:
    """The language that was named, or else the one that the pipeline finds in most of a sample of the lines."""
    if options.source != "auto":
        return base_code(options.source)
    translations = await Pipeline(catalog, options).translate_texts(sample_of(sources))
    ((language, _),) = Counter(translation.source for translation in translations).most_common(1)
    return language


def _has_pair(catalog: Catalog, model: str, source: str, target: str) -> bool:
    try:
        return source in Router(catalog, target, model).sources
    except BadRequest:
        return False


def _batchers_used(batchers: list[Batcher], translations: list[Translation]) -> list[Batcher]:
    """Those of the models that translated. A translation through English names its two, with a plus between them."""
    by_name = {batcher.manifest.name: batcher for batcher in batchers}
    pairs = {f"{first}+{second}": [first, second] for first in by_name for second in by_name}
    used: list[str] = []
    for translation in translations:
        used += [translation.model] if translation.model in by_name else pairs[translation.model]
    return [by_name[name] for name in dict.fromkeys(used)]


def _signature(batchers: list[Batcher], options: Options) -> str:
    placement = batchers[0].placement
    compute_types = dict.fromkeys(batcher.placement.compute_type for batcher in batchers)
    settings = [
        f"model:{'+'.join(batcher.manifest.name for batcher in batchers)}",
        f"fingerprint:{'+'.join(batcher.manifest.fingerprint for batcher in batchers)}",
        f"mode:{options.mode}",
        f"beam:{options.beam_size or 'default'}",
        "+".join(compute_types),
        f"{placement.device}:{placement.replicas}",
    ]
    return "|".join(settings)


def read_parallel(source_file: Path, reference_file: Path) -> tuple[list[str], list[str]]:
    """The lines of both files, up to the last that has text in either."""
    sources = _lines(source_file)
    references = _lines(reference_file)
    count = max(_last_filled(sources), _last_filled(references))
    if min(len(sources), len(references)) < count:
        raise BadRequest(
            f"{source_file} has {len(sources)} lines and {reference_file} has {len(references)}. They must be parallel."
        )
    for number, (source, reference) in enumerate(zip(sources, references, strict=False), 1):
        if bool(source.strip()) != bool(reference.strip()):
            log.warning("Line %d is blank in only one of the files. Check that they are parallel.", number)
            break
    return sources[:count], references[:count]


def _lines(path: Path) -> list[str]:
    """A file's lines. Not by splitlines(), which would also break at characters that stand inside a corpus's lines.

    A lone carriage return is one of those, unless the file has no other line ends.
    """
    text = decode(path.read_bytes(), path.name).replace(ZERO_WIDTH_SPACE, "")
    if not text.strip():
        raise BadRequest(f"{path} is empty. Give two parallel files, with a sentence on each line.")
    line_end = "\n" if "\n" in text.rstrip() else "\r"
    lines = text.replace("\r\n", "\n").replace("\n", line_end).removesuffix(line_end).split(line_end)
    return [line.rstrip("\r").replace("\r", " ") for line in lines]


def _last_filled(lines: list[str]) -> int:
    """The number of the last line that has text."""
    return max(number for number, line in enumerate(lines, 1) if line.strip())


async def _translate_lines(pipeline: Pipeline, lines: list[str]) -> list[Translation]:
    translations: list[Translation] = []
    with tqdm(total=len(lines), unit=" lines", disable=None, leave=False) as bar:
        for start in range(0, len(lines), _LINES_AT_ONCE):
            batch = lines[start : start + _LINES_AT_ONCE]
            translations += await pipeline.translate_texts(batch)
            bar.update(len(batch))
    return translations
