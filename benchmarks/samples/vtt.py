"""Subtitles with a sentence in each cue."""

from pathlib import Path

from benchmarks.samples.srt import cues


def make(path: Path, sentences: list[str]) -> None:
    path.write_text("WEBVTT\n\n" + cues(sentences, "."), "utf-8")
