"""Entries that each have a comment, as genstrings writes them."""

import json
from pathlib import Path


def make(path: Path, sentences: list[str]) -> None:
    entries = (
        f'/* A label */\n"message{number}" = {json.dumps(text, ensure_ascii=False)};\n'
        for number, text in enumerate(sentences)
    )
    path.write_text("\n".join(entries), "utf-8")
