"""A Rails locale, in sections of twenty."""

from pathlib import Path

import yaml


def make(path: Path, sentences: list[str]) -> None:
    sections = {
        f"section{start}": {f"message{number}": text for number, text in enumerate(sentences[start : start + 20])}
        for start in range(0, len(sentences), 20)
    }
    path.write_text(yaml.dump({"en": sections}, Dumper=yaml.CSafeDumper, allow_unicode=True, sort_keys=False), "utf-8")
