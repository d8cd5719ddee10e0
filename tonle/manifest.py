"""What a model folder says about itself, beside the files that CTranslate2 reads."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from tonle.errors import ModelError
from tonle.text.preparation import STEPS

FILENAME = "tonle.json"
FORMAT = 1

Positive = Annotated[int, Meta(gt=0)]


class Direction(Struct, frozen=True, forbid_unknown_fields=True):
    source: str
    target: str
    prefix: str = ""  # text before the source, which tells the model the target
    prepare: tuple[str, ...] = ()
    finish: tuple[str, ...] = ()
    shortlist: bool | None = None  # whether output is limited to the target's script. None lets the converter decide

    def __post_init__(self) -> None:
        if unknown := {*self.prepare, *self.finish} - STEPS.keys():
            raise ValueError(f"unknown text step {min(unknown)!r}; the steps are {', '.join(STEPS)}")


class Search(Struct, frozen=True, forbid_unknown_fields=True):
    """Finished hypotheses rank by log-probability / (length_offset + tokens) ** length_penalty."""

    beam_size: Positive = 4
    length_penalty: float = 1.0
    length_offset: int = 0
    adaptive_below: float = -0.55  # the greedy score, a token, under which mode=adaptive searches with beams


class Tokens(Struct, frozen=True, forbid_unknown_fields=True):
    start: str
    end: str
    unknown: str
    end_source: bool = False  # whether the source ends with `end` too


class Manifest(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str
    fingerprint: str  # of the checkpoint, so every quantization of it has the same one
    origin: str
    licence: str
    quantization: str
    tokenizer: str  # a file in the folder
    tokens: Tokens
    max_tokens: int
    directions: tuple[Direction, ...]
    search: Search

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return [(direction.source, direction.target) for direction in self.directions]

    def direction(self, source: str, target: str) -> Direction:
        return self.directions[self.pairs.index((source, target))]

    def save(self, folder: Path) -> None:
        (folder / FILENAME).write_bytes(msgspec.json.format(msgspec.json.encode(self)) + b"\n")


def is_model_folder(path: Path) -> bool:
    return (path / FILENAME).is_file()


def read_manifest(folder: Path) -> Manifest:
    path = folder / FILENAME
    try:
        fields = msgspec.json.decode(path.read_bytes(), type=dict)
        if fields.get("format") != FORMAT:
            raise ModelError(f"{path} has format {fields.get('format')}, and this Tonle reads {FORMAT}. Upgrade Tonle.")
        return msgspec.convert(fields, Manifest)
    except (OSError, msgspec.DecodeError) as error:
        raise ModelError(f"Cannot read {path}: {error}. Convert the model again.") from error
