"""Checkpoint to model folder: load, describe, build, quantize, save."""

import hashlib
import logging
from dataclasses import replace
from pathlib import Path

import msgspec

from converters import families
from converters.builder import build
from converters.checkpoint import Checkpoint
from converters.description import Description
from converters.sources import NETRA, Source, fetch
from tonle.errors import ModelError
from tonle.manifest import Manifest
from tonle.tokenizer import Tokenizer

log = logging.getLogger(__name__)
TOKENIZER_FILE = "tokenizer.model"


def convert(source: Source, checkpoint: Checkpoint, folder: Path, quantization: str, preset: str | None = None) -> None:
    """Write a model into an empty folder."""
    description = families.describe(checkpoint, preset)
    tokenizer_file = checkpoint.tokenizer = _choose_tokenizer(checkpoint)
    tokenizer = Tokenizer(tokenizer_file.read_bytes())
    spec = build(description, checkpoint.tensors, _vocabulary(tokenizer, tokenizer_file, description))
    spec.optimize(quantization)
    spec.save(str(folder))
    (folder / TOKENIZER_FILE).write_bytes(tokenizer.data)
    Manifest(
        name=source.name,
        fingerprint=hashlib.sha256(checkpoint.digest().encode() + msgspec.json.encode(description)).hexdigest()[:16],
        origin=source.origin,
        licence=source.licence or description.licence,
        quantization=quantization,
        tokenizer=TOKENIZER_FILE,
        tokens=description.tokens,
        max_tokens=description.max_tokens,
        directions=description.directions,
        search=description.search,
    ).save(folder)


def _choose_tokenizer(checkpoint: Checkpoint) -> Path:
    if checkpoint.tokenizer:
        log.info("Using the tokenizer %s", checkpoint.tokenizer)
        return checkpoint.tokenizer
    missing = f"{checkpoint.weights} comes with no tokenizer. Give its SentencePiece file: `tonle convert --tokenizer`."
    if not families.netra.matches(checkpoint):
        raise ModelError(missing)
    log.info("%s has no tokenizer: using Netra's published one. --tokenizer gives another.", checkpoint.weights.name)
    try:
        return fetch(replace(NETRA, files=NETRA.files[-1:])) / NETRA.files[-1]
    except ModelError as error:
        raise ModelError(f"{missing} Netra's published one cannot stand in: {error}") from error


def _vocabulary(tokenizer: Tokenizer, file: Path, description: Description) -> list[str]:
    pieces, rows, tokens = tokenizer.vocabulary(), description.architecture.vocabulary, description.tokens
    if not 0 <= rows - len(pieces) <= description.spare_tokens:
        raise ModelError(
            f"The tokenizer {file} has {len(pieces)} pieces, but the model has {rows}. "
            "Give the one that it was trained with as --tokenizer."
        )
    for token in (tokens.start, tokens.end, tokens.unknown):
        if token not in pieces:
            raise ModelError(f"The tokenizer {file} has no {token}, which the model needs.")
    for token, expected in description.token_ids.items():
        if pieces[expected : expected + 1] != [token]:
            raise ModelError(f"The model expects {token} at id {expected}, and the tokenizer {file} differs.")
    return pieces + [f"<spare_{index}>" for index in range(rows - len(pieces))]
