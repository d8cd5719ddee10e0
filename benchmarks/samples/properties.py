"""Messages, of which every tenth is a MessageFormat pattern."""

from pathlib import Path


def make(path: Path, sentences: list[str]) -> None:
    lines = ["# Messages"]
    for number, text in enumerate(sentences):
        value = text if number % 10 else "{0}: " + text.replace("'", "''")
        lines.append(f"message{number} = {value}")
    path.write_text("\n".join(lines) + "\n", "utf-8")
