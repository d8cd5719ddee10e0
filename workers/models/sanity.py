"""Checks of a converted model on its real weights. A wrong conversion raises no error, it only writes nonsense."""

import logging
from pathlib import Path

from msgspec.structs import replace

from tonle.errors import ModelError
from tonle.models.backend import DecodingOptions
from tonle.models.manifest import Direction, Manifest, read_manifest
from tonle.settings import Hardware
from tonle.text.repair.faults import find_fault
from workers.engine.devices import place
from workers.engine.engine import Engine
from workers.models.calibration import calibrate
from workers.models.samples import ALL, PLAIN, is_fair, similarity

log = logging.getLogger(__name__)

# These are judgements: Netra's real weights have not been run.
_NOTICEABLE_LOSS = 0.02  # of similarity: about one character of a sentence
_FEWEST_UNCHANGED = 1 / 3  # the share of the samples that a shortlist must leave as they were


def check_netra(folder: Path) -> None:
    """Raise unless the model translates most of the plain samples, each way."""
    engine = _engine(folder)
    for source, target in engine.manifest.pairs:
        texts = [sample[source].text for sample in PLAIN]
        wrong = []
        for sample, hypothesis in zip(PLAIN, engine.translate(texts, DecodingOptions(source, target)), strict=True):
            text = sample[source].text
            is_sound = hypothesis.status == "ok" and not find_fault(text, hypothesis.text)
            if not is_sound or sample[target].keyword not in hypothesis.text.lower():
                wrong.append(f"{text!r} became {hypothesis.text[:80]!r}")
        if len(wrong) > len(PLAIN) / 2:
            raise ModelError(
                f"The converted Netra is broken: {len(wrong)} of {len(PLAIN)} plain sentences from {source} to "
                f"{target} came out wrong ({wrong[0]}). Delete its download from the Hugging Face cache and try "
                "again; if it fails again, report it as a fault in Tonle."
            )


def choose_shortlists(folder: Path) -> None:
    """Turn the smaller output vocabulary on for each direction in which it harms no sample, and off for the rest."""
    manifest = read_manifest(folder)
    chosen = list(filter(_can_be_tried, manifest.directions))
    if chosen:
        _with_shortlists(manifest, chosen).save(folder)
        engine = _engine(folder)
        chosen = [direction for direction in chosen if _is_harmless(engine, direction)]
    _with_shortlists(manifest, chosen).save(folder)


def save_calibration(folder: Path) -> None:
    """Measure the thresholds for invented translations, and write them into the manifest."""
    engine = _engine(folder)
    replace(engine.manifest, calibration=calibrate(engine)).save(folder)


def _engine(folder: Path) -> Engine:
    return Engine(folder, place(Hardware(device="cpu", replicas=1)))


def _can_be_tried(direction: Direction) -> bool:
    has_samples = {direction.source, direction.target} == ALL[0].keys()
    # With forced tokens, CTranslate2 garbles its output when the list changes between calls.
    return has_samples and direction.shortlist is not False and not direction.forced


def _with_shortlists(manifest: Manifest, chosen: list[Direction]) -> Manifest:
    directions = tuple(replace(direction, shortlist=direction in chosen) for direction in manifest.directions)
    return replace(manifest, directions=directions)


def _is_harmless(engine: Engine, direction: Direction) -> bool:
    source = direction.source
    target = direction.target
    trials = unchanged = harmed = 0
    for beam_size in (1, engine.manifest.search.beam_size):
        limited = DecodingOptions(source, target, beam_size)
        for sample in ALL:  # one at a time, since a batch would lend each sentence the others' words
            (full,) = engine.translate([sample[source]], replace(limited, full_vocabulary=True))
            (short,) = engine.translate([sample[source]], limited)
            before = similarity(full.text, sample[target])
            after = similarity(short.text, sample[target])
            trials += 1
            if full.text == short.text:
                unchanged += 1
            elif is_fair(full.text, sample[target]) and after < before - _NOTICEABLE_LOSS:
                harmed += 1
    harmless = not harmed and unchanged >= trials * _FEWEST_UNCHANGED
    log.info(
        "The smaller output vocabulary for %s is %s: %d of %d sample translations were the same, and %d were worse",
        target,
        "on" if harmless else "off",
        unchanged,
        trials,
        harmed,
    )
    return harmless
