"""Where a model comes from: a built-in name, a Hugging Face id or a path."""

import fnmatch
import glob
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from converters.exports.files import SUBFOLDER, choose_export, require_onnx
from tonle.errors import ModelError

_SAFETENSORS = "*model*.safetensors"
_PICKLED_WEIGHTS = "pytorch_model*.bin"  # all that older repositories have
_HUB_TIMEOUT_SECONDS = 10  # A judgement: enough for a slow link, and a short wait when there is no network.
_HUB_ID = re.compile(
    r"""(?P<repository> \w[\w.-]* / (?P<name> [\w.-]+ ) )  # google-t5/t5-small
        (?: @ (?P<revision> .+ ) )?                        # @main
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Source:
    """A model's name, and where its files are: at a path, or in a repository on Hugging Face."""

    name: str
    path: Path | None = None
    repository: str = ""
    revision: str | None = None
    files: tuple[str, ...] = ("*.json", "*.model", "*.spm", "README.md", _SAFETENSORS)  # which to download
    licence: str = ""
    pairs: tuple[tuple[str, str], ...] = ()  # known before the download, so that a failed model can answer for them

    @property
    def origin(self) -> str:
        """Where the model came from, as its manifest records it: a file's name, or repository@revision."""
        if self.path:
            return self.path.name
        return "@".join(part for part in (self.repository, self.revision) if part)


NETRA_TOKENIZER = "pytorch/spm_32k.model"
NETRA = Source(
    "netra",
    repository="Netra-Lab/Netra-NMT",
    revision="7c650316bdd92a7039383e7108cf066cb0b9d108",
    files=("pytorch/model.safetensors", "pytorch/config.json", NETRA_TOKENIZER),
    pairs=(("en", "km"), ("km", "en")),
)
T5_SMALL = Source(
    "t5-small",
    repository="google-t5/t5-small",
    revision="df1b051c49625cf57a3d0d8d3863ed4d13564fe4",
    files=("model.safetensors", "config.json", "spiece.model"),
    licence="Apache-2.0",
    pairs=(("en", "de"), ("en", "fr"), ("en", "ro")),
)
BUILT_IN = (NETRA, T5_SMALL)


def locate(model: str) -> Source:
    """Read a --model value as a built-in name, or else a path that exists, or else a Hugging Face id."""
    for source in BUILT_IN:
        if model.lower() in (source.name, source.repository.lower()):
            return source
    path = Path(model).expanduser().absolute()
    if path.exists():
        folder = path.resolve() if path.is_dir() else path.parent
        return Source(folder.parent.name if folder.name == SUBFOLDER else folder.name, path)
    if hub := _HUB_ID.fullmatch(model):
        return Source(hub["name"], repository=hub["repository"], revision=hub["revision"])
    names = ", ".join(source.name for source in BUILT_IN)
    raise ModelError(f"{model} is not a path that exists, a built-in model ({names}) or a Hugging Face id.")


def fetch(source: Source) -> Path:
    """Return the path of the source's files on this machine, downloading them if need be."""
    if source.path:
        return source.path
    try:
        folder = _download(source, *source.files)
        if _SAFETENSORS in source.files and not any(folder.rglob("*.safetensors")):
            _download_other_weights(source, folder)
    except ModelError:
        raise
    except Exception as error:  # the client raises its own errors, its HTTP library's and the disk's
        raise ModelError(
            f"Cannot download {source.repository} from Hugging Face ({_cause(error)}). "
            "Check the name and the network, or copy its files here and give their folder as the model."
        ) from error
    return folder


def _download_other_weights(source: Source, folder: Path) -> None:
    """Download PyTorch's weights, or else the two best ONNX graphs and then the external data that they name."""
    from huggingface_hub import model_info

    try:
        listing = model_info(source.repository, revision=source.revision, timeout=_HUB_TIMEOUT_SECONDS).siblings
    except Exception:
        if any(folder.rglob(_PICKLED_WEIGHTS)) or any(folder.rglob("*.onnx")):
            return  # what is cached will do
        raise
    names = [file.rfilename for file in listing or ()]
    if fnmatch.filter(names, _PICKLED_WEIGHTS):
        _download(source, _PICKLED_WEIGHTS)
    elif export := choose_export(folder, [folder / name for name in names]):
        require_onnx()
        _download(source, *_patterns(export, folder))
        _download(source, *_patterns(export.files(), folder))


def _patterns(files: Iterable[Path], folder: Path) -> list[str]:
    """Patterns that match just these files of a repository."""
    return [glob.escape(file.relative_to(folder).as_posix()) for file in files]


def _download(source: Source, *patterns: str) -> Path:
    """Download the files that match into the hub client's cache. If the hub does not answer, use what is cached."""
    from huggingface_hub import model_info, snapshot_download  # slow to import, and a warm start does without

    snapshot = partial(snapshot_download, source.repository, revision=source.revision, allow_patterns=list(patterns))
    try:
        # Unlike a download, this tries only once, so a hub that is out of reach is noticed soon.
        model_info(source.repository, revision=source.revision, timeout=_HUB_TIMEOUT_SECONDS)
    except Exception:
        with suppress(OSError):
            return Path(snapshot(local_files_only=True))
        raise
    return Path(snapshot())


def _cause(error: Exception) -> str:
    """The first line of the client's message, trimmed to stand in brackets."""
    first_line = str(error).strip().partition("\n")[0]
    return first_line.removeprefix("Got: ").removesuffix(": None.").rstrip(".")
