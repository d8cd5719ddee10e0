"""`tonle convert`."""

import logging
from dataclasses import replace
from pathlib import Path

from converters.checkpoint import Checkpoint
from converters.sources import fetch, locate
from tonle.errors import ModelError
from tonle.models.manifest import is_model_folder
from tonle.storage.data_folder import cache_folder
from workers.models.checksums import is_sound
from workers.models.publishing import publish

log = logging.getLogger(__name__)


def convert(
    model: str, out: Path, quantization: str, preset: str | None, tokenizer: Path | None, name: str | None, keep: bool
) -> None:
    """Fetch a model and write it to `out` as a model folder. With `keep`, an undamaged one that is there stays."""
    if keep and is_sound(out, cache_folder()):
        log.info("Keeping the model in %s", out)
        return
    source = locate(model)
    path = fetch(source)
    if is_model_folder(path):
        raise ModelError(f"{model} is already converted. Use it as it is: tonle serve --model {model}")
    named_source = replace(source, name=name or source.name)
    checkpoint = Checkpoint.find(path, tokenizer)
    manifest = publish(named_source, checkpoint, out, quantization, preset)
    log.info("Wrote %s (licence: %s). Serve it: tonle serve --model %s", manifest.name, manifest.licence, out)
