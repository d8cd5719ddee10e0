"""Records with one field of prose."""

import json
from pathlib import Path


def make(path: Path, sentences: list[str]) -> None:
    lines = (json.dumps({"id": number, "text": sentence}) + "\n" for number, sentence in enumerate(sentences))
    path.write_text("".join(lines), "utf-8")
