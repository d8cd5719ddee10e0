"""Turning lines of subtitle text into a unit, and its translation back into lines."""

import html
from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

import regex

from tonle.documents.io.escaping import references_for
from tonle.documents.io.wrapping import wrap
from tonle.text.scripts import has_letters
from tonle.text.units.builder import UnitBuilder
from tonle.text.units.unit import TagKind, Translate, Unit, text_of, translate_if_changed

_TAG = regex.compile(
    r"<rt>[^<>]*+(?:</rt>)?"  # ruby text, which says how the source is pronounced
    r"|</?[a-zA-Z][^<>]*+>"  # <i> or </i>
    r"|<\d[\d:.]*+>"  # <00:01.500>, the time of the next word
    r"|\{\\[^{}]*+\}"  # {\an8}, from SubStation Alpha
    r"|\\N"  # a line break, from the same
)
# A line's margins keep their place. They are tags, white space, notes of music and a speaker's dash.
_LEFT_MARGIN = regex.compile(rf"(?:{_TAG.pattern}|[\s♪♫]|[-–—](?!\d)|>>|&gt;|&nbsp;|&[lr][rl]m;)*+")
_TRAILING_SPACE = regex.compile(r"(?:[\s♪♫]|&nbsp;)*+", regex.REVERSE)
_NAMED_TAG = regex.compile(r"<(?P<end>/?)(?P<name>[a-zA-Z]++)")
_VOICE = regex.compile(r"<v[ .\t][^<>]*+>")  # <v Anna> or <v.loud Anna>
_BREAK = regex.compile(r"(?i)<br\W*+|\\N")
_REFERENCE = regex.compile(r"&#?\w{1,30};")  # &amp; or &#233;
_LINE_END = regex.compile(r"[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")  # all that `str.splitlines` knows
_VTT_ESCAPES = str.maketrans(references_for("&<>") | {"\xa0": "&nbsp;", "\u200e": "&lrm;", "\u200f": "&rlm;"})
_LOOKALIKES = str.maketrans("<>\\", "‹›⧵")  # SRT has no escapes
_TIMING_ARROW = "-->"


class Cue(NamedTuple):
    """A stretch of time, in seconds, for which some lines are shown."""

    number: int  # of its timing line
    start: float
    end: float
    vtt: bool


class Caption:
    """One line of a cue's text. What is translated lies from `start` to `end` of its source, between the margins."""

    def __init__(self, source: str, number: int, cue: Cue) -> None:
        self.source = source
        self.number = number
        self.cue = cue
        self.tags = list(_TAG.finditer(source))
        self.text = self.unescape(_TAG.sub("", source)).strip()
        self.voice = next((tag[0] for tag in self.tags if _VOICE.match(tag[0])), "")
        self.start = _end_of_left_margin(source)
        self.end = max(self.start, _start_of_right_margin(source, self.tags))

    def unescape(self, text: str) -> str:
        if not self.cue.vtt:
            return text
        return _REFERENCE.sub(lambda reference: html.unescape(reference[0]), text)

    def escape(self, text: str) -> str:
        """Write text so that it stays on one line, and none of it is read as a tag."""
        if self.cue.vtt:
            text = text.translate(_VTT_ESCAPES)
        text = _LINE_END.sub(" ", text)
        return _TAG.sub(lambda tag: tag[0].translate(_LOOKALIKES), text)


def _end_of_left_margin(source: str) -> int:
    margin = _LEFT_MARGIN.match(source)
    assert margin  # it may be empty
    return margin.end()


def _start_of_right_margin(source: str, tags: list[regex.Match[str]]) -> int:
    start = _start_of_space(source, len(source))
    for tag in reversed(tags):
        if tag.end() == start:
            start = _start_of_space(source, tag.start())
    return start


def _start_of_space(source: str, end: int) -> int:
    space = _TRAILING_SPACE.match(source, 0, end)
    assert space  # it may be empty
    return space.start()


class _TagPair(NamedTuple):
    """A start tag and its end tag, with the indexes of their lines."""

    first_line: int
    opening: regex.Match[str]
    last_line: int
    closing: regex.Match[str]


def rewrite_captions(lines: list[Caption], translate: Translate) -> list[str]:
    """Translate lines that make one sentence. A line that no word is left for comes back as "", not as a blank line."""
    sources = [line.source for line in lines]
    builder = _build_unit(lines)
    unit = builder.unit()
    if not has_letters(text_of(unit)):
        return sources
    translation = translate_if_changed(unit, translate, f"line {lines[0].number}")
    if translation is None or not text_of(translation).strip():
        return sources

    # Timestamps must rise, and an unpaired end tag must follow its start, so anchors keep their order.
    anchors = (tag for tag in builder.markup if tag.kind == "anchor")
    escaped: Unit = []
    for part in translation:
        if isinstance(part, str):
            escaped.append(lines[0].escape(part))
        elif part.kind == "anchor":
            escaped.append(next(anchors))
        else:
            escaped.append(part)
    return _write_lines(lines, _share_out(escaped, lines), builder)


def _share_out(translation: Unit, lines: list[Caption]) -> list[Unit]:
    """Cut a translation into a part for each line: first among the cues, by their length, then evenly in each."""
    cues = [list(cue_lines) for _, cue_lines in groupby(lines, lambda line: line.cue)]
    lengths = [sum(len(line.text) for line in cue_lines) for cue_lines in cues]
    shares: list[Unit] = []
    shown: Unit = []
    for cue_lines, cue_share in zip(cues, wrap(translation, lengths, whole_pairs=True), strict=True):
        shown = cue_share or shown  # with fewer words than cues, the last stay on the screen
        shares += wrap(shown, [1] * len(cue_lines))
    return shares


def _write_lines(lines: list[Caption], shares: list[Unit], builder: UnitBuilder[str]) -> list[str]:
    """Put each line's share of the translation, which is already escaped, between its margins."""
    had_arrow = any(_TIMING_ARROW in line.source for line in lines)
    written: list[str] = []
    last_filled = 0
    for line, share in zip(lines, shares, strict=True):
        text = "".join(builder.restore(share, str))
        text = line.source[: line.start] + text + line.source[line.end :]
        if share:
            last_filled = len(written)
            # A new arrow could make a player take the line for a timing.
            written.append(text if had_arrow else text.replace(_TIMING_ARROW, "→"))
        else:
            # A blank line would end the cue, so the margins join the last line that has words.
            written[last_filled] = written[last_filled].rstrip("\r\n") + text
            written.append("")
    return written


def _build_unit(lines: list[Caption]) -> UnitBuilder[str]:
    """Build one unit from the lines, after narrowing their margins to leave out the tags that move with words."""
    kinds: dict[regex.Match[str], TagKind] = {}
    for pair in _moving_pairs(lines):
        kinds[pair.opening] = "open"
        kinds[pair.closing] = "close"
        _take_out_of_margins(lines[pair.first_line], pair.opening)
        _take_out_of_margins(lines[pair.last_line], pair.closing)

    builder: UnitBuilder[str] = UnitBuilder()
    for index, line in enumerate(lines):
        if index > 0:
            builder.add_text(" ")
        position = line.start
        for tag in line.tags:
            if line.start <= tag.start() < line.end:
                builder.add_text(line.unescape(line.source[position : tag.start()]))
                builder.add_tag(kinds.get(tag) or _kind_of_unpaired(tag[0]), tag[0])
                position = tag.end()
        builder.add_text(line.unescape(line.source[position : line.end]))
    return builder


def _take_out_of_margins(line: Caption, tag: regex.Match[str]) -> None:
    line.start = min(line.start, tag.start())
    line.end = max(line.end, tag.end())


def _kind_of_unpaired(tag: str) -> TagKind:
    return "break" if _BREAK.fullmatch(tag) else "anchor"


def _moving_pairs(lines: list[Caption]) -> list[_TagPair]:
    """The pairs that move with their words: all but those that give every line one style, from margin to margin."""

    def is_in_margins(pair: _TagPair) -> bool:
        return pair.opening.end() <= lines[pair.first_line].start and pair.closing.start() >= lines[pair.last_line].end

    pairs = _pairs(lines)
    in_margins = set(filter(is_in_margins, pairs))
    styled_lines: dict[str, set[int]] = defaultdict(set)  # by the source of the start tag
    for pair in in_margins:
        styled_lines[pair.opening[0]].update(range(pair.first_line, pair.last_line + 1))
    return [pair for pair in pairs if pair not in in_margins or len(styled_lines[pair.opening[0]]) < len(lines)]


def _pairs(lines: list[Caption]) -> list[_TagPair]:
    """The start and end tags that are well nested inside one cue."""
    pairs = []
    stack: list[tuple[Cue, str]] = []  # the cue and name of each open tag
    # The same tags with the indexes of their lines, so that an end tag finds its start without a search.
    opened: dict[tuple[Cue, str], list[tuple[int, regex.Match[str]]]] = defaultdict(list)
    for index, line in enumerate(lines):
        for tag in line.tags:
            named = _NAMED_TAG.match(tag[0])
            if not named:
                continue
            key = (line.cue, named["name"].lower())
            if not named["end"]:
                stack.append(key)
                opened[key].append((index, tag))
            elif opened[key]:
                while stack[-1] != key:  # tags that were left open inside it
                    opened[stack.pop()].pop()
                stack.pop()
                first_line, opening = opened[key].pop()
                pairs.append(_TagPair(first_line, opening, index, tag))
    return pairs
