"""`tonle eval`: quality and speed through the real pipeline."""

import json
import time
from pathlib import Path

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

_LINES_AT_ONCE = 2000


async def evaluate(
    source_file: Path,
    reference_file: Path,
    models: list[str],
    options: Options,
    hardware: Hardware,
    spbleu: bool,
    as_json: bool,
) -> None:
    options.check(Limits())
    sources, references = _lines(source_file), _lines(reference_file)
    if len(sources) != len(references) or not sources:
        raise BadRequest(
            f"{source_file} has {len(sources)} lines and {reference_file} has {len(references)}. They must be parallel."
        )
    local = EmbeddedBackend(models, hardware)
    await local.load()
    pipeline, started = Pipeline(local.catalog, options), time.perf_counter()
    translations: list[Translation] = []
    with tqdm(total=len(sources), unit=" lines", disable=None, leave=False) as bar:
        while len(translations) < len(sources):
            translations += await pipeline.translate_texts(sources[len(translations) :][:_LINES_AT_ONCE])
            bar.update(len(translations) - bar.n)
    seconds, outputs = time.perf_counter() - started, [each.text for each in translations]

    # sacreBLEU downloads the FLORES-200 tokenizer, so it is used unasked only if it is already here.
    spbleu = spbleu or Path(SACREBLEU_DIR, "models", Path(SPM_MODELS["flores200"]["url"]).name).exists()
    sample = "".join(references[:100])
    unspaced = sum(not is_spaced(character) for character in sample) > len(sample) / 3
    metrics = {"chrF++": CHRF(word_order=2), "BLEU": BLEU(tokenize="char" if unspaced else "13a")}
    scores = {
        name: {
            "score": round(metric.corpus_score(outputs, [references]).score, 2),
            "signature": str(metric.get_signature()),
        }
        for name, metric in (metrics | ({"spBLEU": BLEU(tokenize="flores200")} if spbleu else {})).items()
    }
    placement, warned = local.batchers[0].placement, sum(bool(each.warnings) for each in translations)
    settings = f"model:{translations[0].model}|fingerprint:{'+'.join(pipeline.fingerprints())}|mode:{options.mode}"
    settings += (
        f"|beam:{options.beam_size or 'default'}|{placement.compute_type}|{placement.device}:{placement.replicas}"
    )
    if as_json:
        speed = {
            "lines": len(sources),
            "seconds": round(seconds, 2),
            "lines_with_warnings": warned,
            "signature": settings,
        }
        print(json.dumps(scores | {"speed": speed}, indent=2))
        return
    for name, result in scores.items():
        print(f"{name:7}{result['score']:7.2f}  {result['signature']}")
    print(f"{'lines/s':7}{len(sources) / seconds:7.1f}  {settings}")
    print(f"{len(sources)} lines in {seconds:.1f} s, {warned} with warnings." + " --spbleu adds spBLEU." * (not spbleu))


def _lines(path: Path) -> list[str]:
    """Not splitlines(), which would also break at characters that stand inside a corpus's lines."""
    text = decode(path.read_bytes(), path.name).replace(ZERO_WIDTH_SPACE, "").replace("\r\n", "\n").replace("\r", "\n")
    return text.rstrip("\n").split("\n") if text.strip() else []
