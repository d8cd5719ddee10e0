"""Subtitles with a sentence in each cue."""

from pathlib import Path
from textwrap import fill


def cues(sentences: list[str], decimal: str) -> str:
    def time(second: int) -> str:
        return f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}{decimal}000"

    return "".join(f"{n}\n{time(n)} --> {time(n + 1)}\n{fill(text, 60)}\n\n" for n, text in enumerate(sentences, 1))


def make(path: Path, sentences: list[str]) -> None:
    path.write_text(cues(sentences, ","), "utf-8")
