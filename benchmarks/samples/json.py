"""Messages in sections of twenty."""

import json
from pathlib import Path


def make(path: Path, sentences: list[str]) -> None:
    sections = {
        f"section{start}": {f"message{number}": text for number, text in enumerate(sentences[start : start + 20])}
        for start in range(0, len(sentences), 20)
    }
    path.write_text(json.dumps(sections, indent=2), "utf-8")
