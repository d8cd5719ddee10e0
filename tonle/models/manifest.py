"""What a model folder says about itself, beside the files that CTranslate2 reads."""

from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from tonle.errors import ModelError
from tonle.models.tokenizer import Tokenizer, TokenizerKind, load_tokenizer
from tonle.text.preparation import STEPS

FILENAME = "tonle.json"
FORMAT = 1
ANY = "*"  # any of the model's `languages`

Positive = Annotated[int, Meta(gt=0)]


class Direction(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """How a model is asked for one pair of languages.

    In `prefix`, `before`, `after` and `forced`, {source} and {target} stand for the languages' tokens.
    """

    source: str
    target: str
    prefix: str = ""  # text before the source, which tells the model the target
    prepare: tuple[str, ...] = ()  # text steps for the source
    finish: tuple[str, ...] = ()  # and for the output
    before: tuple[str, ...] = ()  # tokens before all the rest
    after: tuple[str, ...] = ()  # tokens after the source
    forced: tuple[str, ...] = ()  # tokens with which the output must begin
    phrase_words: int = 0  # if set, the model takes only phrases of so many words, with no punctuation or numbers
    shortlist: bool | None = None  # whether output is limited to the target's script. None lets the converter decide

    def __post_init__(self) -> None:
        if unknown := {*self.prepare, *self.finish} - STEPS.keys():
            raise ValueError(f"unknown text step {min(unknown)!r}; the steps are {', '.join(STEPS)}")


class Search(Struct, frozen=True, forbid_unknown_fields=True):
    """A model's settings for beam search.

    Finished hypotheses rank by log-probability / (length_offset + tokens) ** length_penalty.
    """

    beam_size: Positive = 4  # as in the T5 paper
    length_penalty: float = 1.0
    length_offset: int = 0
    length_ratio: float = 3.0  # output may have this many tokens for each of the source's, and 16 more
    # The greedy score, a token, under which mode=adaptive searches with beams. It was tuned on t5-small.
    adaptive_below: float = -0.55


class Calibration(Struct, frozen=True):
    """What tells a model's invented translations from its true ones, in one direction.

    The defaults are for a direction that has not been measured. They are judgements, and let more through.
    """

    most_unexplained: float = 0.5  # an output's score over its prior, past which it is taken for invented
    usual_prior: float = -3.5  # a true translation's mean log-probability of a token, given an empty source


_UNCALIBRATED = Calibration()


class Tokens(Struct, frozen=True, forbid_unknown_fields=True):
    start: str = "<s>"
    end: str = "</s>"
    unknown: str = "<unk>"


class TokenizerInfo(Struct, frozen=True):
    kind: TokenizerKind = "sentencepiece"
    file: str = "tokenizer.model"
    missing: tuple[str, ...] = ()  # pieces that the tokenizer has and the model has not


class PluginInfo(Struct, frozen=True, forbid_unknown_fields=True):
    """What senders must know of a model that an installed package supplies."""

    max_characters: int
    options: tuple[str, ...]  # the DecodingOptions that it takes


class Manifest(Struct, frozen=True, kw_only=True, dict=True):
    format: int = FORMAT
    name: str
    fingerprint: str  # of the checkpoint, so every quantization of it has the same one
    origin: str
    licence: str
    quantization: str
    tokenizer: TokenizerInfo
    tokens: Tokens
    max_tokens: int
    directions: tuple[Direction, ...]
    languages: dict[str, str] = {}  # a code, and the model's token for it
    keymap: dict[str, str] = {}  # characters that the model writes in place of others
    search: Search
    calibration: dict[str, Calibration] | None = None  # by "source:target". None if it is yet to be measured
    plugin: PluginInfo | UnsetType = UNSET  # written only if set, since older senders refuse an unknown field

    @cached_property
    def sources(self) -> dict[str, dict[str, Direction]]:
        """By target, the languages that reach it and how."""
        found: dict[str, dict[str, Direction]] = {}
        for direction in self.directions:
            for target, source in product(self._expand(direction.target), self._expand(direction.source)):
                if source != target:
                    found.setdefault(target, {}).setdefault(source, direction)
        return found

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return [(source, target) for target, sources in self.sources.items() for source in sources]

    def direction(self, source: str, target: str) -> Direction:
        return self.sources[target][source]

    def calibration_of(self, source: str, target: str) -> Calibration:
        return (self.calibration or {}).get(f"{source}:{target}", _UNCALIBRATED)

    def load_tokenizer(self, data: bytes) -> Tokenizer:
        return load_tokenizer(self.tokenizer.kind, data, self.tokenizer.missing)

    def save(self, folder: Path) -> None:
        (folder / FILENAME).write_bytes(msgspec.json.format(msgspec.json.encode(self)) + b"\n")

    def _expand(self, code: str) -> list[str]:
        return list(self.languages) if code == ANY else [code]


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
