"""SRT and WebVTT: which lines are spoken text, and which of those make one sentence. All others are copied."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import BinaryIO

import regex

from tonle.documents.document import Document
from tonle.documents.io.text_files import open_text, write_text
from tonle.documents.io.wrapping import ends_sentence, starts_in_lower_case
from tonle.documents.subtitles.captions import Caption, Cue, rewrite_captions
from tonle.errors import Unreadable
from tonle.text.units.unit import Translate

_LONGEST_LINE = 100_000
_LONGEST_JOINED = 500
_MOST_LINES = 40  # held back while a sentence may go on
_MOST_CUES = 3
_LONGEST_PAUSE = 1.0  # seconds

_TIME = r"(?:(\d{1,4}):)?(\d\d?):(\d\d?)(?:[,.:](\d{1,9}))?"
_TIMING = regex.compile(rf"[\s\ufeff]*+-?{_TIME}\s*+[-–—]++\s*+>\s*+-?{_TIME}")
_ASIDE = regex.compile(r"(?:NOTE|STYLE|REGION|WEBVTT)(?!\S)")
_NEW_SPEAKER = regex.compile(r"[-–—](?!\d)|>>|[\[(♪♫#]|\p{Lu}[\p{Lu}\d .'-]{1,30}:")
_TIMED_WORD = regex.compile(r"<\d")


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_text(document) as source, write_text(document, out) as target:
        held: list[str | Caption] = []
        sentence: list[Caption] = []
        for line in _read(document, iter(lambda: source.readline(_LONGEST_LINE), "")):
            if len(held) > _MOST_LINES or (isinstance(line, Caption) and sentence and not _goes_on(sentence, line)):
                target.write(_translated(held, sentence, translate))
                held, sentence = [], []
            held.append(line)
            if isinstance(line, Caption):
                sentence.append(line)
        target.write(_translated(held, sentence, translate))


def _read(document: Document, lines: Iterable[str]) -> Iterator[str | Caption]:
    """As in players, text belongs to the last timing even if a blank line comes between them."""
    vtt, cue, aside, after_blank, title = document.name.lower().endswith(".vtt"), None, False, True, 0
    for number, (line, following) in enumerate(pairwise(chain(lines, [""])), 1):
        if len(line) == _LONGEST_LINE:
            raise Unreadable(f"{document.name}: line {number} is too long to be a subtitle. Translate it as .txt.")
        text = line.strip().lstrip("\ufeff")
        vtt |= number == 1 and text.startswith("WEBVTT")
        if timing := _TIMING.match(line):
            cue, aside = Cue(number, _seconds(*timing.groups("0")[:4]), _seconds(*timing.groups("0")[4:]), vtt), False
        elif after_blank:
            aside = vtt and bool(_ASIDE.match(text))
        before_timing = _TIMING.match(following)
        label = (after_blank or before_timing) if text.isdecimal() else (vtt and after_blank and before_timing)
        if not text or timing or aside or label:
            yield line
        elif cue:
            yield Caption(line, number, cue)
        else:
            title = title or (0 if vtt else number)
            yield line
        after_blank = not text
    if not cue:
        raise Unreadable(
            f"{document.name} has no cues: no line is a timing such as 00:00:01,000 --> 00:00:02,000. "
            "Save it as SRT or WebVTT, or translate it as .txt."
        )
    if (
        title
        and (warning := f"line {title}: text before the first timing was not translated.") not in document.warnings
    ):
        document.warnings.append(warning)


def _seconds(hours: str, minutes: str, seconds: str, fraction: str) -> float:
    return int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}")


def _goes_on(sentence: list[Caption], line: Caption) -> bool:
    first, last = sentence[0], sentence[-1]
    if not all(0 < len(each.text) <= _LONGEST_JOINED for each in (last, line)):
        return False
    if _NEW_SPEAKER.match(line.text) or last.text[-1] in ":])♪♫#" or ends_sentence(last.text, line.text):
        return False
    if line.cue == last.cue:
        return line.voice in ("", first.voice)
    return (
        (last.text[-1].isalnum() or last.text[-1] == ",")
        and starts_in_lower_case(line.text)
        and not starts_in_lower_case(first.text)  # automatic captions have no capitals or stops to judge by
        and line.voice == first.voice
        and abs(line.cue.start - last.cue.end) <= _LONGEST_PAUSE
        and len({each.cue for each in sentence}) < _MOST_CUES
        and not any(_TIMED_WORD.search(each.source) for each in [*sentence, line])  # which must stay in their cue
    )


def _translated(held: list[str | Caption], sentence: list[Caption], translate: Translate) -> str:
    written = iter(rewrite_captions(sentence, translate) if sentence else ())
    return "".join(line if isinstance(line, str) else next(written) for line in held)
