"""`tonle eval`: quality and speed through the real pipeline."""

import json
import logging
import time
from collections import Counter
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.tokenizers.tokenizer_spm import SPM_MODELS
from sacrebleu.utils import SACREBLEU_DIR
from tqdm import tqdm

from tonle.encoding import decode
from tonle.errors import BadRequest, ModelError
from tonle.languages import base_code
from tonle.models.backend import Catalog
from tonle.models.routing import Router
from tonle.options import Options
from tonle.pipeline.pipeline import Pipeline, Translation
from tonle.settings import Hardware, Limits
from tonle.text.khmer.khmer import ZERO_WIDTH_SPACE
from tonle.text.scripts import is_spaced
from workers.batcher import Batcher
from workers.models.loading import EmbeddedBackend

log = logging.getLogger(__name__)

# A judgement: enough to fill the batches, while the progress bar still moves.
_LINES_AT_ONCE = 2000
# Judgements: how many lines are looked at, and the share of unspaced characters that makes a script unspaced.
_SAMPLE_LINES = 100
_UNSPACED_SHARE = 1 / 3


async def evaluate(
    source_file: Path,
    reference_file: Path,
    models: list[str],
    options: Options,
    hardware: Hardware,
    spbleu: bool,
    as_json: bool,
) -> None:
    """Translate a file line by line, with each model, and print its scores against the references and its speed."""
    options.check(Limits())
    sources = _lines(source_file)
    references = _lines(reference_file)
    if len(sources) != len(references) or not sources:
        raise BadRequest(
            f"{source_file} has {len(sources)} lines and {reference_file} has {len(references)}. They must be parallel."
        )
    local = EmbeddedBackend(models, hardware)
    await local.load()
    if local.catalog.failures:
        raise ModelError(f"{local.catalog.failures[0].name} cannot be scored. Mend the cause above, or leave it out.")

    spbleu = spbleu or _has_flores_tokenizer()
    reports = []
    for model in await _models_to_score(local.catalog, options, sources):
        pipeline = Pipeline(local.catalog, replace(options, model=model))
        started = time.perf_counter()
        translations = await _translate_lines(pipeline, sources)
        seconds = time.perf_counter() - started
        scores = _score([translation.text for translation in translations], references, spbleu)
        speed = {
            "lines": len(sources),
            "seconds": round(seconds, 2),
            "lines_with_warnings": sum(1 for translation in translations if translation.warnings),
            "signature": _signature(_batchers_used(local.batchers, translations), options),
        }
        if not as_json:
            if len(local.batchers) > 1:
                print(f"{model or 'Through English'}:")
            _print_report(scores, speed, seconds)
        reports.append(scores | {"speed": speed})
    if as_json:
        print(json.dumps(reports if len(reports) > 1 else reports[0], indent=2))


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
    """The language that was named, or else the one that the pipeline finds in most of the first lines."""
    if options.source != "auto":
        return base_code(options.source)
    translations = await Pipeline(catalog, options).translate_texts(sources[:_SAMPLE_LINES])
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


def _print_report(scores: dict[str, dict[str, Any]], speed: dict[str, Any], seconds: float) -> None:
    for name, result in scores.items():
        print(f"{name:7}{result['score']:7.2f}  {result['signature']}")
    print(f"{'lines/s':7}{speed['lines'] / seconds:7.1f}  {speed['signature']}")
    hint = "" if "spBLEU" in scores else " --spbleu adds spBLEU."
    print(f"{speed['lines']} lines in {seconds:.1f} s, {speed['lines_with_warnings']} with warnings.{hint}")


def _lines(path: Path) -> list[str]:
    """A file's lines. Not by splitlines(), which would also break at characters that stand inside a corpus's lines."""
    text = decode(path.read_bytes(), path.name).replace(ZERO_WIDTH_SPACE, "")
    if not text.strip():
        return []
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.rstrip("\n").split("\n")


async def _translate_lines(pipeline: Pipeline, lines: list[str]) -> list[Translation]:
    translations: list[Translation] = []
    with tqdm(total=len(lines), unit=" lines", disable=None, leave=False) as bar:
        for start in range(0, len(lines), _LINES_AT_ONCE):
            batch = lines[start : start + _LINES_AT_ONCE]
            translations += await pipeline.translate_texts(batch)
            bar.update(len(batch))
    return translations


def _has_flores_tokenizer() -> bool:
    """Whether spBLEU's tokenizer is on this machine. sacreBLEU would download it, which needs asking for."""
    filename = Path(SPM_MODELS["flores200"]["url"]).name
    return Path(SACREBLEU_DIR, "models", filename).exists()


def _score(outputs: list[str], references: list[str], spbleu: bool) -> dict[str, dict[str, Any]]:
    """Each metric's score and signature, by its name."""
    bleu_tokenizer = "char" if _is_unspaced(references) else "13a"
    metrics = {"chrF++": CHRF(word_order=2), "BLEU": BLEU(tokenize=bleu_tokenizer)}
    if spbleu:
        metrics["spBLEU"] = BLEU(tokenize="flores200")
    scores = {}
    for name, metric in metrics.items():
        score = metric.corpus_score(outputs, [references]).score
        scores[name] = {"score": round(score, 2), "signature": str(metric.get_signature())}
    return scores


def _is_unspaced(lines: list[str]) -> bool:
    """Whether the lines are in a script that puts no spaces between its words."""
    sample = "".join(lines[:_SAMPLE_LINES])
    unspaced = sum(1 for character in sample if not is_spaced(character))
    return unspaced > len(sample) * _UNSPACED_SHARE
