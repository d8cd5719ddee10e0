"""Installs plug-ins as pip does, with a .dist-info folder, and has a toy one."""

import codecs
import os
import re
from pathlib import Path


def install(folder: Path, entry_points: dict[str, str], package: str = "toys", version: str = "1.0") -> None:
    """Make the entry points known to any process that has the folder on its path."""
    info = folder / f"{package}-{version}.dist-info"
    info.mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: {version}\n")
    lines = [f"{name} = {value}\n" for name, value in entry_points.items()]
    (info / "entry_points.txt").write_text("".join(["[tonle.models]\n", *lines]))


def path_with(*folders: Path) -> str:
    """PYTHONPATH, with these folders in front."""
    return os.pathsep.join(filter(None, [*map(str, folders), os.environ.get("PYTHONPATH")]))


def scrambled(text: str) -> str:
    """The toy's translation: every word in ROT13. Masks and numbers stay."""
    return re.sub("[A-Za-z][a-z]+", lambda word: codecs.encode(word[0], "rot13"), text)


class Toy:
    """The least that a plug-in can be."""

    version = "1"
    pairs = (("en", "vi"), ("vi", "en"))

    def translate(self, texts, source, target):
        return [scrambled(text) for text in texts]


class Talkative(Toy):
    def translate(self, texts, source, target):
        print("Translating", flush=True)
        return super().translate(texts, source, target)
