"""Paragraphs of four sentences."""

from pathlib import Path


def make(path: Path, sentences: list[str]) -> None:
    paragraphs = (" ".join(sentences[start : start + 4]) for start in range(0, len(sentences), 4))
    path.write_text("\n\n".join(paragraphs) + "\n", "utf-8")
