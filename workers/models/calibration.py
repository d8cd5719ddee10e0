"""Measures, on a model's real weights, what tells its invented translations from its true ones."""

import hashlib
import logging
from contextlib import suppress
from math import sqrt
from pathlib import Path
from statistics import median

import msgspec

from tonle.errors import DiskFull
from tonle.models.backend import DecodingOptions
from tonle.models.manifest import Calibration, Manifest
from tonle.storage.data_folder import write_once
from tonle.text.language.likelihoods import WIDELY_USED
from workers.engine.engine import Engine
from workers.models.samples import FOR_CALIBRATION, is_fair

log = logging.getLogger(__name__)

# These are judgements.
_MOST_DIRECTIONS = 6  # each takes seconds, and a multilingual model has thousands
_FEWEST_SAMPLES = 5  # that a model must translate fairly, for its median to mean anything
_BATCH = 16  # samples, so that measuring needs no more memory than serving
# A model that has memorised the samples looks surer on them than it is on other text.
_STRICTEST = 0.1
_MOST_LENIENT = Calibration().most_unexplained


def calibrate(engine: Engine) -> dict[str, Calibration]:
    """The thresholds of the directions for which there are samples."""
    found = {}
    for source, target in _directions(engine.manifest):
        if calibration := _measure(engine, source, target):
            found[f"{source}:{target}"] = calibration
    return found


def ensure_calibrated(engine: Engine, cache: Path) -> None:
    """Give thresholds to an engine whose folder has none. They go in the cache, as the folder may be read-only."""
    manifest = engine.manifest
    if manifest.calibration is not None:
        return
    digest = hashlib.sha256(msgspec.json.encode(manifest)).hexdigest()[:16]
    path = cache / f"calibration-{digest}.json"
    try:
        calibration = msgspec.json.decode(path.read_bytes(), type=dict[str, Calibration])
    except (OSError, msgspec.DecodeError):
        log.info("Calibrating the check of %s's translations", manifest.name)
        calibration = calibrate(engine)
        with suppress(OSError, DiskFull):  # it is then measured at each start
            cache.mkdir(parents=True, exist_ok=True)
            write_once(path, msgspec.json.encode(calibration))
    engine.manifest = msgspec.structs.replace(manifest, calibration=calibration)


def _directions(manifest: Manifest) -> list[tuple[str, str]]:
    """Those from the samples' languages, first those that are also into them, and then into widely used ones."""
    languages = FOR_CALIBRATION[0].keys()
    pairs = [(source, target) for source, target in manifest.pairs if source in languages]
    pairs.sort(key=lambda pair: (pair[1] not in languages, pair[1] not in WIDELY_USED))
    return pairs[:_MOST_DIRECTIONS]


def _measure(engine: Engine, source: str, target: str) -> Calibration | None:
    decoding = DecodingOptions(source, target, engine.manifest.search.beam_size)
    scores: list[float] = []
    priors: list[float] = []
    for start in range(0, len(FOR_CALIBRATION), _BATCH):
        outputs = []
        for output, score in _true_outputs(engine, FOR_CALIBRATION[start : start + _BATCH], decoding):
            outputs.append(output)
            scores.append(score)
        priors += engine.priors(outputs, decoding)
    shares = [score / prior for score, prior in zip(scores, priors, strict=True) if prior < 0]
    if len(shares) < _FEWEST_SAMPLES:
        return None
    # Halfway, on a logarithmic scale, between a usual translation and one that its source does not explain at all.
    most_unexplained = min(max(sqrt(max(median(shares), 0)), _STRICTEST), _MOST_LENIENT)
    return Calibration(round(most_unexplained, 3), round(median(priors), 2))


def _true_outputs(
    engine: Engine, samples: list[dict[str, str]], decoding: DecodingOptions
) -> list[tuple[list[str], float]]:
    """The samples' outputs with their scores, less those that are broken or unlike their references."""
    texts = [sample[decoding.source] for sample in samples]
    segments = engine.codec.encode(texts, decoding)
    if not segments:
        return []
    results = engine.search(list(segments.values()), decoding)
    hypotheses = engine.codec.decode(texts, segments, results, decoding)
    outputs = []
    for position, result in zip(segments, results, strict=True):
        hypothesis = hypotheses[position]
        reference = samples[position].get(decoding.target)
        if hypothesis.status == "ok" and (not reference or is_fair(hypothesis.text, reference)):
            outputs.append((result.outputs[0], hypothesis.score))
    return outputs
