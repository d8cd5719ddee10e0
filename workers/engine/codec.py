"""Between text and one model's tokens, with the markers that a direction needs."""

import json
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tonle.models.backend import Status
from tonle.models.manifest import Direction, Manifest
from tonle.models.tokenizer import decode
from tonle.text.preparation import prepare

_CONTROL = re.compile(r"<(?!0x..>)[^<>]+>|>>\w+<<|madeupword\d+")


class Frame(NamedTuple):
    """The tokens around a source, and at the start of its translation."""

    direction: Direction
    head: list[str]
    tail: list[str]
    forced: list[str]


class Codec:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.tokenizer = manifest.load_tokenizer((folder / manifest.tokenizer.file).read_bytes())
        shared = folder / "shared_vocabulary.json"
        self.vocabulary: list[str] = json.loads(
            (shared if shared.exists() else folder / "target_vocabulary.json").read_bytes()
        )
        self.frame = lru_cache(maxsize=1024)(self._frame)
        self._manifest, self._keymap = manifest, str.maketrans(manifest.keymap)
        self._controls = {*filter(_CONTROL.fullmatch, self.vocabulary), *manifest.languages.values()}

    def encode(self, prepared: str, frame: Frame) -> list[str]:
        # A marker such as <2km> that a user typed must not steer the model.
        unknown = self._manifest.tokens.unknown
        tokens = [unknown if token in self._controls else token for token in self.tokenizer.encode(prepared)]
        return frame.head + tokens + frame.tail

    def decode(self, tokens: list[str], frame: Frame) -> tuple[str, Status]:
        finished = tokens[-1] == self._manifest.tokens.end
        tokens = tokens[len(frame.forced) : len(tokens) - finished]
        words = [token for token in tokens if token not in self._controls]
        status: Status = "unfinished" if not finished else "ok" if len(words) == len(tokens) else "garbled"
        text = decode(words)
        return prepare(text.translate(self._keymap) if self._keymap else text, frame.direction.finish), status

    def _frame(self, source: str, target: str) -> Frame:
        direction, languages = self._manifest.direction(source, target), self._manifest.languages

        def fill(template: str) -> str:
            return template.replace("{source}", languages.get(source, "")).replace(
                "{target}", languages.get(target, "")
            )

        # SentencePiece marks the space after a prefix on the next word. Bytes need it spelled out.
        prefix = fill(direction.prefix) + " " * bool(direction.prefix and self._manifest.tokenizer.kind == "bytes")
        head = [*map(fill, direction.before), *self.tokenizer.encode(prefix)]
        return Frame(direction, head, [*map(fill, direction.after)], [*map(fill, direction.forced)])
