"""Checks that a loaded model still translates on its device and in its compute type.

Nothing is assumed about what the model should write. Output is bad only if the same weights do better on the CPU.
"""

from functools import cache
from pathlib import Path

import loky

from tonle.errors import ModelError
from tonle.models.backend import DecodingOptions, Hypothesis
from tonle.models.manifest import Manifest
from tonle.settings import Hardware
from tonle.text.repair.faults import find_fault
from workers.engine.devices import place
from workers.engine.engine import Engine, require_finite
from workers.models.samples import ALL

# These are judgements.
_SAMPLES = ALL[::2]  # ten sentences of different lengths, so that the batch is padded
_FEWEST_BEAMS = 2
# Of a token's mean log-probability: far more than rounding costs, and far less than guessing among thousands does (-7).
_SCORE_LOSS = 2.0
# The best that any model could do. Output that is no worse than this needs no comparison.
_PERFECT_SCORE = 0.0


def check_on_device(engine: Engine, folder: Path) -> None:
    """Raise if any score is not finite, or if most samples come out worse than in float32 on the CPU."""

    @cache
    def reference() -> Engine:
        """Loaded only when in doubt, since it takes four bytes of the host's memory for each weight."""
        hardware = Hardware("cpu", "float32", replicas=1, threads=loky.cpu_count())
        return Engine(folder, place(hardware), engine.manifest.name)

    for decoding in _searches(engine.manifest):
        texts = [sample.get(decoding.source, sample["en"]) for sample in _SAMPLES]
        found = engine.translate(texts, decoding)
        require_finite(found)
        doubtful = [index for index, text in enumerate(texts) if _falls_short(text, found[index], score=_PERFECT_SCORE)]
        if len(doubtful) <= len(texts) / 2:
            continue
        expected = reference().translate(texts, decoding)
        worse = [index for index in doubtful if _is_worse(texts[index], found[index], expected[index])]
        if len(worse) > len(texts) / 2:
            first = worse[0]
            raise ModelError(
                f"{len(worse)} of {len(texts)} samples came out worse than on the CPU: "
                f"{texts[first]!r} became {found[first].text[:80]!r}"
            )


def _searches(manifest: Manifest) -> list[DecodingOptions]:
    """Greedy and beam search in two directions: if possible, ones from and into the samples' languages."""
    languages = _SAMPLES[0].keys()

    def unfamiliarity(pair: tuple[str, str]) -> tuple[bool, bool]:
        source, target = pair
        return source not in languages, target not in languages

    pairs = sorted(manifest.pairs, key=unfamiliarity)[:2]
    beam_sizes = (1, max(manifest.search.beam_size, _FEWEST_BEAMS))
    return [DecodingOptions(source, target, beam_size) for source, target in pairs for beam_size in beam_sizes]


def _is_worse(text: str, found: Hypothesis, expected: Hypothesis) -> bool:
    if found.text == expected.text:
        return False
    if _is_sound(text, expected):
        return _falls_short(text, found, expected.score)
    return found.score < expected.score - _SCORE_LOSS


def _falls_short(text: str, found: Hypothesis, score: float) -> bool:
    """Whether it is clearly worse than a sound translation with that score."""
    return not _is_sound(text, found) or found.score < score - _SCORE_LOSS


def _is_sound(text: str, hypothesis: Hypothesis) -> bool:
    """Whether it is whole and reads as text. To invent is the model's fault, and not the device's."""
    return hypothesis.status in ("ok", "invented") and not find_fault(text, hypothesis.text)
