"""Checkpoint to model folder: load, describe, build, quantize, save."""

import hashlib
import logging
import re
from pathlib import Path
from typing import Any

import msgspec

from converters import builder, families, through_transformers
from converters.checkpoint import Checkpoint
from converters.description import Description
from converters.lexicon import Lexicon
from converters.sources import Source
from tonle.models.manifest import Manifest, TokenizerInfo

log = logging.getLogger(__name__)

_FINGERPRINT_DIGITS = 16  # A judgement: 64 bits tell a server's models apart, and fit in a log line.
_NON_COMMERCIAL = re.compile(r"\bNC\b|non-?commercial", re.IGNORECASE)  # "CC-BY-NC-4.0", "Noncommercial use"


def convert(source: Source, checkpoint: Checkpoint, folder: Path, quantization: str, preset: str | None = None) -> None:
    """Write a model into an empty folder."""
    description, lexicon = families.describe(checkpoint, preset)
    log.info("Using the tokenizer %s", lexicon.name)
    if checkpoint.export:
        _check_export(description, checkpoint, lexicon, folder)
    spec = _build(description, checkpoint, lexicon)
    spec.validate()
    spec.optimize(quantization)
    spec.save(str(folder))
    tokenizer = _save_tokenizer(lexicon, folder)
    manifest = Manifest(
        name=source.name,
        fingerprint=_fingerprint(description, checkpoint, lexicon),
        origin=source.origin,
        licence=source.licence or description.licence,
        quantization=quantization,
        tokenizer=tokenizer,
        tokens=description.tokens,
        max_tokens=description.max_tokens,
        directions=description.directions,
        languages=description.languages,
        keymap=description.keymap,
        search=description.search,
    )
    manifest.save(folder)
    if _NON_COMMERCIAL.search(manifest.licence):
        log.warning("%s is licensed under %s: for non-commercial use only.", source.name, manifest.licence)


def _build(description: Description, checkpoint: Checkpoint, lexicon: Lexicon) -> Any:
    """Make the CTranslate2 specification: with Tonle's builder if the architecture is described."""
    if description.architecture:
        tensors = checkpoint.tensors
        vocabulary = lexicon.vocabulary(description.architecture.vocabulary, description)
        return builder.build(description, tensors, vocabulary)
    vocabulary = lexicon.vocabulary(checkpoint.config["vocab_size"], description)
    return through_transformers.build(description, checkpoint, lexicon, vocabulary)


def _check_export(description: Description, checkpoint: Checkpoint, lexicon: Lexicon, scratch: Path) -> None:
    """Compare what was read back from ONNX with the graphs. It is built apart, since saving changes a specification."""
    from converters.exports.check import check_against_graphs
    from converters.exports.t5 import ExportedT5

    exported = checkpoint.tensors
    assert isinstance(exported, ExportedT5) and description.architecture
    log.info("Reading the weights back from %s and %s", exported.encoder.path.name, exported.decoder.path.name)
    vocabulary = lexicon.vocabulary(description.architecture.vocabulary, description)
    check_against_graphs(exported, builder.build(description, exported, vocabulary), vocabulary, scratch)


def _save_tokenizer(lexicon: Lexicon, folder: Path) -> TokenizerInfo:
    file = "tokenizer.json" if lexicon.kind == "huggingface" else "tokenizer.model"
    (folder / file).write_bytes(lexicon.tokenizer.data)
    return TokenizerInfo(lexicon.kind, file, lexicon.missing())


def _fingerprint(description: Description, checkpoint: Checkpoint, lexicon: Lexicon) -> str:
    """A hash of the weights, the tokenizer and the description. It is the same for every quantization."""
    content = checkpoint.weights_digest.encode() + lexicon.tokenizer.data + msgspec.json.encode(description)
    return hashlib.sha256(content).hexdigest()[:_FINGERPRINT_DIGITS]
