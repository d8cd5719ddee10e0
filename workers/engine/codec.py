"""Between text and one model's tokens, with the markers that a direction needs."""

import json
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tonle.models.backend import HypothesisStatus
from tonle.models.manifest import Direction, Manifest
from tonle.models.tokenizer import decode
from tonle.text.preparation import prepare

# Tokens that are no text: <2km>, <unk>, Marian's >>fra<< and fairseq's padding words, but not a byte such as <0x41>.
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
        vocabulary_file = shared if shared.exists() else folder / "target_vocabulary.json"
        self.vocabulary: list[str] = json.loads(vocabulary_file.read_bytes())
        self.frame = lru_cache(maxsize=1024)(self._frame)
        self._manifest = manifest
        self._keymap = str.maketrans(manifest.keymap)
        self._controls = {*filter(_CONTROL.fullmatch, self.vocabulary), *manifest.languages.values()}

    def encode(self, prepared: str, frame: Frame) -> list[str]:
        """The tokens that the model reads for a prepared text."""
        # A marker such as <2km> that a user typed must not steer the model.
        unknown = self._manifest.tokens.unknown
        tokens = [unknown if token in self._controls else token for token in self.tokenizer.encode(prepared)]
        return frame.head + tokens + frame.tail

    def decode(self, tokens: list[str], frame: Frame) -> tuple[str, HypothesisStatus]:
        """The text of the tokens that the model wrote, and whether it is sound."""
        finished = tokens[-1] == self._manifest.tokens.end
        tokens = tokens[len(frame.forced) : -1 if finished else None]
        text_tokens = [token for token in tokens if token not in self._controls]
        text = decode(text_tokens)
        if self._keymap:
            text = text.translate(self._keymap)
        text = prepare(text, frame.direction.finish)
        if not finished:
            return text, "unfinished"
        return text, "ok" if len(text_tokens) == len(tokens) else "garbled"

    def _frame(self, source: str, target: str) -> Frame:
        direction = self._manifest.direction(source, target)
        source_token = self._manifest.languages.get(source, "")
        target_token = self._manifest.languages.get(target, "")

        def fill(template: str) -> str:
            return template.replace("{source}", source_token).replace("{target}", target_token)

        prefix = fill(direction.prefix)
        if direction.prefix and self._manifest.tokenizer.kind == "bytes":
            prefix += " "  # SentencePiece marks this space on the next word. Bytes need it spelled out
        head = [*map(fill, direction.before), *self.tokenizer.encode(prefix)]
        return Frame(direction, head, [*map(fill, direction.after)], [*map(fill, direction.forced)])
