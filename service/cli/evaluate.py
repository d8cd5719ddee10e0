"""`tonle eval`: quality and speed through the real pipeline."""

import json
import time
from pathlib import Path
from typing import Any

from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.tokenizers.tokenizer_spm import SPM_MODELS
from sacrebleu.utils import SACREBLEU_DIR
from tqdm import tqdm

from tonle.encoding import decode
from tonle.errors import BadRequest
from tonle.options import Options
from tonle.pipeline.pipeline import Pipeline, Translation
from tonle.settings import Hardware, Limits
from tonle.text.khmer import ZERO_WIDTH_SPACE
from tonle.text.scripts import is_spaced
from workers.models.loading import EmbeddedBackend

# A judgement: enough to fill the batches, while the progress bar still moves.
_LINES_AT_ONCE = 2000
# Judgements: how many references are looked at, and the share of unspaced characters that makes a script unspaced.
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
    """Translate a file line by line, and print its scores against the references and the speed."""
    options.check(Limits())
    sources = _lines(source_file)
    references = _lines(reference_file)
    if len(sources) != len(references) or not sources:
        raise BadRequest(
            f"{source_file} has {len(sources)} lines and {reference_file} has {len(references)}. They must be parallel."
        )
    local = EmbeddedBackend(models, hardware)
    await local.load()
    pipeline = Pipeline(local.catalog, options)
    started = time.perf_counter()
    translations = await _translate_lines(pipeline, sources)
    seconds = time.perf_counter() - started

    spbleu = spbleu or _has_flores_tokenizer()
    scores = _score([translation.text for translation in translations], references, spbleu)
    warned = sum(1 for translation in translations if translation.warnings)
    placement = local.batchers[0].placement
    settings = [
        f"model:{translations[0].model}",
        f"fingerprint:{'+'.join(pipeline.fingerprints())}",
        f"mode:{options.mode}",
        f"beam:{options.beam_size or 'default'}",
        placement.compute_type,
        f"{placement.device}:{placement.replicas}",
    ]
    signature = "|".join(settings)

    if as_json:
        speed = {
            "lines": len(sources),
            "seconds": round(seconds, 2),
            "lines_with_warnings": warned,
            "signature": signature,
        }
        print(json.dumps(scores | {"speed": speed}, indent=2))
        return
    for name, result in scores.items():
        print(f"{name:7}{result['score']:7.2f}  {result['signature']}")
    print(f"{'lines/s':7}{len(sources) / seconds:7.1f}  {signature}")
    hint = "" if spbleu else " --spbleu adds spBLEU."
    print(f"{len(sources)} lines in {seconds:.1f} s, {warned} with warnings.{hint}")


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
