"""Where a model comes from: a built-in name, a Hugging Face id or a path."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tonle.errors import ModelError


@dataclass(frozen=True)
class Source:
    name: str
    path: Path | None = None
    repository: str = ""
    revision: str | None = None
    files: tuple[str, ...] = ("*.json", "*.model", "*.spm", "README.md", "*model*.safetensors")
    licence: str = ""
    pairs: tuple[tuple[str, str], ...] = ()  # known before the download, so that a failed model can answer for them

    @property
    def origin(self) -> str:
        return self.path.name if self.path else "@".join(filter(None, (self.repository, self.revision)))


NETRA = Source(
    "netra",
    repository="Netra-Lab/Netra-NMT",
    revision="7c650316bdd92a7039383e7108cf066cb0b9d108",
    files=("pytorch/model.safetensors", "pytorch/config.json", "pytorch/spm_32k.model"),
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
    for source in BUILT_IN:
        if model.lower() in (source.name, source.repository.lower()):
            return source
    path = Path(model).expanduser().absolute()
    if path.exists():
        return Source((path.resolve() if path.is_dir() else path.parent).name, path)
    if hub := re.fullmatch(r"(\w[\w.-]*/([\w.-]+))(?:@(.+))?", model):
        return Source(hub[2], repository=hub[1], revision=hub[3])
    names = ", ".join(source.name for source in BUILT_IN)
    raise ModelError(f"{model} is not a path that exists, a built-in model ({names}) or a Hugging Face id.")


def fetch(source: Source) -> Path:
    """The source's files on this machine. The hub's client caches them, and shows its progress."""
    if source.path:
        return source.path
    from huggingface_hub import model_info, snapshot_download  # slow to import, and a warm start does without

    def download(*patterns: str) -> Path:
        get = partial(snapshot_download, source.repository, revision=source.revision, allow_patterns=list(patterns))
        try:
            model_info(source.repository, revision=source.revision, timeout=10)  # unlike a download, it tries once
        except Exception:
            with suppress(OSError):
                return Path(get(local_files_only=True))
            raise
        return Path(get())

    try:
        folder = download(*source.files)
        if "*model*.safetensors" in source.files and not any(folder.rglob("*.safetensors")):
            download("pytorch_model*.bin")
    except Exception as error:  # the client raises its own errors, its HTTP library's and the disk's
        cause = str(error).strip().partition("\n")[0].removeprefix("Got: ").removesuffix(": None.").rstrip(".")
        raise ModelError(
            f"Cannot download {source.repository} from Hugging Face ({cause}). "
            "Check the name and the network, or copy its files here and give their folder as the model."
        ) from error
    return folder
