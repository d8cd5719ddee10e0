"""Checks of a converted model on its real weights. A wrong conversion raises no error, it only writes nonsense."""

import logging
from difflib import SequenceMatcher
from pathlib import Path

from msgspec.structs import replace

from tonle.errors import ModelError
from tonle.models.backend import DecodingOptions
from tonle.models.manifest import Direction, read_manifest
from tonle.settings import Hardware
from tonle.text.repair.faults import find_fault
from workers.engine.devices import place
from workers.engine.engine import Engine
from workers.models.samples import ALL, PLAIN

log = logging.getLogger(__name__)
_FAIR = 0.5  # a translation less like its reference than this is too poor to be made worse


def _engine(folder: Path) -> Engine:
    return Engine(folder, place(Hardware(device="cpu", replicas=1)))


def check_netra(folder: Path) -> None:
    engine = _engine(folder)
    for source, target in engine.manifest.pairs:
        hypotheses = engine.translate([sample[source][0] for sample in PLAIN], DecodingOptions(source, target))
        wrong = [
            f"{sample[source][0]!r} became {hypothesis.text[:80]!r}"
            for sample, hypothesis in zip(PLAIN, hypotheses, strict=True)
            if hypothesis.status != "ok"
            or sample[target][1] not in hypothesis.text.lower()
            or find_fault(sample[source][0], hypothesis.text)
        ]
        if len(wrong) > len(PLAIN) / 2:
            raise ModelError(
                f"The converted Netra is broken: {len(wrong)} of {len(PLAIN)} plain sentences from {source} to "
                f"{target} came out wrong ({wrong[0]}). Delete its download from the Hugging Face cache and try "
                "again; if it fails again, report it as a fault in Tonle."
            )


def choose_shortlists(folder: Path) -> None:
    """Turn the smaller output vocabulary on for each direction in which it harms no sample, and off for the rest."""
    manifest = read_manifest(folder)
    trials = [
        each
        for each in manifest.directions
        if each.shortlist is not False and not each.forced and {each.source, each.target} == ALL[0].keys()
    ]

    def save(chosen: list[Direction]) -> None:
        replace(
            manifest, directions=tuple(replace(each, shortlist=each in chosen) for each in manifest.directions)
        ).save(folder)

    if trials:
        save(trials)
        engine = _engine(folder)
        trials = [direction for direction in trials if _is_harmless(engine, direction)]
    save(trials)


def _is_harmless(engine: Engine, direction: Direction) -> bool:
    source, target = direction.source, direction.target
    same = harmed = 0
    for beam_size in (1, engine.manifest.search.beam_size):
        for sample in ALL:  # one at a time, since a batch would lend each sentence the others' words
            full, short = (
                engine.translate([sample[source]], DecodingOptions(source, target, beam_size, full_vocabulary=whole))[
                    0
                ].text
                for whole in (True, False)
            )
            before, after = (SequenceMatcher(None, text, sample[target]).ratio() for text in (full, short))
            same += full == short
            harmed += before >= _FAIR and after < before - 0.02
    harmless = not harmed and same >= 2 * len(ALL) / 3
    log.info(
        "The smaller output vocabulary for %s is %s: %d of %d sample translations were the same, and %d were worse",
        *(target, "on" if harmless else "off", same, 2 * len(ALL), harmed),
    )
    return harmless
