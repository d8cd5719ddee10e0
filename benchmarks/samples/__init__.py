"""A sample of each format. A module is named for its suffix, or as SUFFIX_DIALECT, and has `make(path, sentences)`."""

import pkgutil
from importlib import import_module
from pathlib import Path


def names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]


def suffix_of(name: str) -> str:
    """That of the module's name, unless the module states a `SUFFIX`."""
    suffix, _, _ = name.partition("_")
    return getattr(import_module(f"{__name__}.{name}"), "SUFFIX", f".{suffix}")


def write(name: str, folder: Path, sentences: list[str]) -> Path:
    """Write the sample of this name into a folder, and give its path."""
    path = folder / f"{name}{suffix_of(name)}"
    import_module(f"{__name__}.{name}").make(path, sentences)
    return path
