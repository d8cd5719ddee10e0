"""Messages that each have a description. Every twentieth is a plural."""

import json
from pathlib import Path


def make(path: Path, sentences: list[str]) -> None:
    messages: dict[str, object] = {"@@locale": "en"}
    for number, text in enumerate(sentences):
        messages[f"message{number}"] = text if number % 20 else f"{{count, plural, =1{{One}} other{{{text}}}}}"
        messages[f"@message{number}"] = {"description": "A label"}
    path.write_text(json.dumps(messages, indent=2), "utf-8")
