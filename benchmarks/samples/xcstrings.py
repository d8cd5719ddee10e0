"""A string catalog with only its source language."""

import json
from pathlib import Path


def make(path: Path, sentences: list[str]) -> None:
    strings = {
        f"message{number}": {"localizations": {"en": {"stringUnit": {"state": "translated", "value": text}}}}
        for number, text in enumerate(sentences)
    }
    catalog = {"sourceLanguage": "en", "strings": strings, "version": "1.0"}
    path.write_text(json.dumps(catalog, indent=2, separators=(",", " : ")), "utf-8")
