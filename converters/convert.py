"""Checkpoint to model folder: load, describe, build, quantize, save."""

import hashlib
import logging
import re
from pathlib import Path

import msgspec

from converters import builder, families, through_transformers
from converters.checkpoint import Checkpoint
from converters.sources import Source
from tonle.models.manifest import Manifest, TokenizerInfo

log = logging.getLogger(__name__)


def convert(source: Source, checkpoint: Checkpoint, folder: Path, quantization: str, preset: str | None = None) -> None:
    """Write a model into an empty folder."""
    description, lexicon = families.describe(checkpoint, preset)
    log.info("Using the tokenizer %s", lexicon.name)
    if description.architecture:
        spec = builder.build(
            description, checkpoint.tensors, lexicon.vocabulary(description.architecture.vocabulary, description)
        )
    else:
        vocabulary = lexicon.vocabulary(checkpoint.config["vocab_size"], description)
        spec = through_transformers.build(description, checkpoint, lexicon, vocabulary)
    spec.validate()
    spec.optimize(quantization)
    spec.save(str(folder))
    tokenizer = TokenizerInfo(
        lexicon.kind, "tokenizer.json" if lexicon.kind == "huggingface" else "tokenizer.model", lexicon.missing()
    )
    (folder / tokenizer.file).write_bytes(lexicon.tokenizer.data)
    content = checkpoint.weights_digest.encode() + lexicon.tokenizer.data + msgspec.json.encode(description)
    manifest = Manifest(
        name=source.name,
        fingerprint=hashlib.sha256(content).hexdigest()[:16],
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
    if re.search(r"(?i)\bNC\b|non-?commercial", manifest.licence):
        log.warning("%s is licensed under %s: for non-commercial use only.", source.name, manifest.licence)
