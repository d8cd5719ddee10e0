"""Makes a model folder: fetch a checkpoint, convert it, check it with the engine, and publish it in one step."""

import errno
import hashlib
import logging
import shutil
import tempfile
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from converters.checkpoint import Checkpoint
from converters.sources import BUILT_IN, NETRA, Source, fetch
from tonle.errors import ModelError
from tonle.models.manifest import FILENAME, FORMAT, Manifest, is_model_folder, read_manifest
from tonle.storage.data_folder import cache_folder
from workers.models import checksums
from workers.models.sanity import check_netra, choose_shortlists, save_calibration

log = logging.getLogger(__name__)
_MODEL_FILES = {FILENAME, checksums.FILENAME, *checksums.CHECKED}


def model_folder(source: Source, quantization: str) -> Path:
    """A folder ready to load. A checkpoint is converted once, and found again by its content."""
    checkpoint = None
    if source in BUILT_IN:
        content = source.origin  # pinned, so a warm start needs neither the hub nor a digest
    else:
        path = fetch(source)
        if is_model_folder(path):
            checksums.verify(path, cache_folder())
            return path
        checkpoint = Checkpoint.find(path)
        content = checkpoint.digest()
    key = hashlib.sha256(f"{content} {FORMAT} {version('tonle')}".encode()).hexdigest()[:16]
    folder = cache_folder() / "models" / f"{key}-{quantization}"
    if not checksums.is_sound(folder, cache_folder()):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            for abandoned in folder.parent.glob(f".{folder.name}.*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            if not checksums.is_sound(folder, cache_folder(), quietly=True):
                checkpoint = checkpoint or Checkpoint.find(fetch(source))
                shutil.rmtree(folder, ignore_errors=True)
                publish(source, checkpoint, folder, quantization)
    return folder


def publish(
    source: Source, checkpoint: Checkpoint, out: Path, quantization: str, preset: str | None = None
) -> Manifest:
    """Convert beside `out`, then rename: nobody sees a partial folder, and an old one lasts until the new is whole."""
    from converters.convert import convert  # imports PyTorch if it is installed, which serving must not

    out = out.resolve()
    if not _may_replace(out):
        raise ModelError(f"{out} exists and is not just a converted model, so it is left alone. Choose another --out.")
    out.parent.mkdir(parents=True, exist_ok=True)
    log.info("Converting %s to %s", source.name, quantization)
    with tempfile.TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as scratch:
        new = Path(scratch, "new")
        new.mkdir()
        convert(source, checkpoint, new, quantization, preset)
        if source.repository == NETRA.repository:
            check_netra(new)
        choose_shortlists(new)
        save_calibration(new)
        checksums.record(new)
        manifest = read_manifest(new)  # not from `out`, which another conversion may be replacing
        _swap(new, out, Path(scratch))
    return manifest


def _may_replace(out: Path) -> bool:
    """Whether the path is absent, an empty folder, or a converted model with nothing else in it."""
    if out.is_file():
        return False
    names = {file.name for file in out.glob("*")}
    return not names or (FILENAME in names and names <= _MODEL_FILES)


def _swap(new: Path, out: Path, scratch: Path) -> None:
    """Rename `new` to `out`, moving whatever is there into the scratch folder."""
    while True:
        try:
            new.rename(out)
            return
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
        with suppress(FileNotFoundError):  # another conversion is at the same step
            out.rename(tempfile.mkdtemp(dir=scratch))
