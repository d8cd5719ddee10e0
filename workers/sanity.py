"""A check that a converted Netra really translates. A wrong conversion raises no error, it only writes nonsense."""

from pathlib import Path

import regex

from tonle.errors import ModelError
from tonle.seam import Order
from tonle.settings import Hardware
from workers.devices import place
from workers.engine import Engine

# Model-written. A sentence in each language, and a word that any fair translation into that language has.
_SAMPLES = [
    {"en": ("I love Cambodia.", "cambodia"), "km": ("ខ្ញុំស្រលាញ់ប្រទេសកម្ពុជា។", "កម្ពុជា")},
    {"en": ("I drink water every day.", "water"), "km": ("ខ្ញុំផឹកទឹករាល់ថ្ងៃ។", "ទឹក")},
    {"en": ("The children go to school.", "school"), "km": ("ក្មេងៗទៅសាលារៀន។", "សាលា")},
    {"en": ("My mother is at the market.", "market"), "km": ("ម្តាយរបស់ខ្ញុំនៅផ្សារ។", "ផ្សារ")},
    {"en": ("This book is new.", "book"), "km": ("សៀវភៅនេះថ្មី។", "សៀវភៅ")},
    {"en": ("The dog is in the house.", "dog"), "km": ("ឆ្កែនៅក្នុងផ្ទះ។", "ឆ្កែ")},
]
_LOOP = regex.compile(r"(.{3,}?)\1\1")


def check_netra(folder: Path) -> None:
    engine = Engine(folder, place(Hardware(device="cpu", replicas=1)))
    for source, target in engine.manifest.pairs:
        replies = engine.translate([sample[source][0] for sample in _SAMPLES], Order(source, target))
        wrong = [
            f"{sample[source][0]!r} became {reply.text[:80]!r}"
            for sample, reply in zip(_SAMPLES, replies, strict=True)
            if reply.status != "ok" or sample[target][1] not in reply.text.lower() or _LOOP.search(reply.text)
        ]
        if len(wrong) > len(_SAMPLES) / 2:
            raise ModelError(
                f"The converted Netra is broken: {len(wrong)} of {len(_SAMPLES)} plain sentences from {source} to "
                f"{target} came out wrong ({wrong[0]}). Delete its download from the Hugging Face cache and try "
                "again; if it fails again, report it as a fault in Tonle."
            )
