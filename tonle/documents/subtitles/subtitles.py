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

# These are all judgements.
_LONGEST_LINE = 100_000  # characters read at once, which bounds memory. A file with such a line is not subtitles
_LONGEST_JOINED = 500  # characters, far more than a screen shows on a line. A longer one is translated alone
_MOST_LINES = 40  # held back while a sentence may go on, which bounds memory
_MOST_CUES = 3  # in one sentence, so that no word is shown far from when it is said
_LONGEST_PAUSE = 1.0  # seconds between two cues of one sentence

_TIME = r"(?:(\d{1,4}):)?(\d\d?):(\d\d?)(?:[,.:](\d{1,9}))?"  # 01:02:03,400. The hours and fraction may be left out
_ARROW = r"\s*+[-–—]++\s*+>\s*+"  # -->, however it is mistyped
_TIMING = regex.compile(rf"[\s\ufeff]*+-?{_TIME}{_ARROW}-?{_TIME}")
_OTHER_BLOCK = regex.compile(r"(?:NOTE|STYLE|REGION|WEBVTT)(?!\S)")  # the start of a WebVTT block that is no cue
_NEW_SPEAKER = regex.compile(
    r"[-–—](?!\d)|>>"  # - Hello, or >> Hello, but not -5
    r"|[\[(♪♫#]"  # [door slams], or a song
    r"|\p{Lu}[\p{Lu}\d .'-]{1,30}:"  # DR. SMITH:
)
_SPEAKER_ENDS = ":])♪♫#"  # the last sign of a name, a sound or a song
_TIMED_WORD = regex.compile(r"<\d")  # <00:01.500>


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_text(document) as source, write_text(document, out) as target:
        held: list[str | Caption] = []  # the lines that are not yet written
        sentence: list[Caption] = []  # the spoken ones among them
        for line in _read(document, iter(lambda: source.readline(_LONGEST_LINE), "")):
            starts_sentence = isinstance(line, Caption) and sentence and not _goes_on(sentence, line)
            if starts_sentence or len(held) > _MOST_LINES:
                target.write(_translated(held, sentence, translate))
                held = []
                sentence = []
            held.append(line)
            if isinstance(line, Caption):
                sentence.append(line)
        target.write(_translated(held, sentence, translate))


def _read(document: Document, lines: Iterable[str]) -> Iterator[str | Caption]:
    """Each line: a Caption if it is spoken text, and otherwise its source.

    As in players, text belongs to the last timing even if a blank line comes between them.
    """
    vtt = document.name.lower().endswith(".vtt")
    cue = None
    in_other_block = False
    after_blank = True
    first_stray_line = None  # the number of the first line of text that comes before any timing
    for number, (line, following) in enumerate(pairwise(chain(lines, [""])), 1):
        if len(line) == _LONGEST_LINE:
            raise Unreadable(f"{document.name}: line {number} is too long to be a subtitle. Translate it as .txt.")
        text = line.strip().lstrip("\ufeff")
        if number == 1 and text.startswith("WEBVTT"):
            vtt = True
        timing = _TIMING.match(line)
        if timing:
            cue = _read_cue(timing, number, vtt)
            in_other_block = False
        elif after_blank:
            in_other_block = vtt and bool(_OTHER_BLOCK.match(text))

        if not text or timing or in_other_block or _is_identifier(text, following, after_blank, vtt):
            yield line
        elif cue:
            yield Caption(line, number, cue)
        else:
            if first_stray_line is None and not vtt:  # in WebVTT, it is the header
                first_stray_line = number
            yield line
        after_blank = not text
    if not cue:
        raise Unreadable(
            f"{document.name} has no cues: no line is a timing such as 00:00:01,000 --> 00:00:02,000. "
            "Save it as SRT or WebVTT, or translate it as .txt."
        )
    if first_stray_line is not None:
        document.warn(f"line {first_stray_line}: text before the first timing was not translated.")


def _is_identifier(text: str, following: str, after_blank: bool, vtt: bool) -> bool:
    """Whether a line is a cue's number or, in WebVTT, its name."""
    if text.isdecimal():
        return after_blank or bool(_TIMING.match(following))
    return vtt and after_blank and bool(_TIMING.match(following))


def _read_cue(timing: regex.Match[str], number: int, vtt: bool) -> Cue:
    fields = timing.groups("0")  # four for each time
    return Cue(number, _seconds(*fields[:4]), _seconds(*fields[4:]), vtt)


def _seconds(hours: str, minutes: str, seconds: str, fraction: str) -> float:
    return int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}")


def _goes_on(sentence: list[Caption], line: Caption) -> bool:
    """Whether a line is more of the same sentence. That takes more evidence if it is in another cue."""
    first, last = sentence[0], sentence[-1]
    if not all(0 < len(caption.text) <= _LONGEST_JOINED for caption in (last, line)):
        return False
    last_char = last.text[-1]
    if _NEW_SPEAKER.match(line.text) or last_char in _SPEAKER_ENDS or ends_sentence(last.text, line.text):
        return False
    if line.cue == last.cue:
        return line.voice in ("", first.voice)
    return (
        (last_char.isalnum() or last_char == ",")
        and starts_in_lower_case(line.text)
        and not starts_in_lower_case(first.text)  # automatic captions have no capitals or stops to judge by
        and line.voice == first.voice
        and abs(line.cue.start - last.cue.end) <= _LONGEST_PAUSE
        and len({caption.cue for caption in sentence}) < _MOST_CUES
        and not any(_TIMED_WORD.search(caption.source) for caption in [*sentence, line])  # which must stay in their cue
    )


def _translated(held: list[str | Caption], sentence: list[Caption], translate: Translate) -> str:
    """The held lines, with those of the sentence translated."""
    written = iter(rewrite_captions(sentence, translate) if sentence else ())
    return "".join(line if isinstance(line, str) else next(written) for line in held)
