"""Turning lines of subtitle text into a unit, and its translation back into lines."""

import html
from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

import regex

from tonle.documents.io.wrapping import wrap
from tonle.text.units.unit import Tag, Translate, Unit, merge

_TAG = r"<rt>[^<>]*+(?:</rt>)?|</?[a-zA-Z][^<>]*+>|<\d[\d:.]*+>|\{\\[^{}]*+\}|\\N"
_MARKUP = regex.compile(_TAG)
# The edges of a line, which keep their place, are tags, white space, notes of music and a speaker's dash.
_LEAD = regex.compile(rf"(?:{_TAG}|[\s♪♫]|[-–—](?!\d)|>>|&gt;|&nbsp;|&[lr][rl]m;)*+")
_TRAIL = regex.compile(r"(?r)(?:[\s♪♫]|&nbsp;)*+")
_NAME = regex.compile(r"<(/?)([a-zA-Z]++)")
_VOICE = regex.compile(r"<v[ .\t][^<>]*+>")
_BREAK = regex.compile(r"(?i)<br\W*+|\\N")
_ENTITY = regex.compile(r"&#?\w{1,30};")
_LETTER = regex.compile(r"\p{L}")
_LINE_END = regex.compile(r"[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\xa0": "&nbsp;", "\u200e": "&lrm;", "\u200f": "&rlm;"}
)
_LOOKALIKES = str.maketrans("<>\\", "‹›⧵")  # SRT has no escapes


class Cue(NamedTuple):
    number: int  # of its timing line
    start: float
    end: float
    vtt: bool


class Caption:
    """One line of a cue's text."""

    def __init__(self, source: str, number: int, cue: Cue) -> None:
        self.source, self.number, self.cue = source, number, cue
        self.tags = list(_MARKUP.finditer(source))
        self.text = self.decoded(_MARKUP.sub("", source)).strip()
        self.voice = next((tag[0] for tag in self.tags if _VOICE.match(tag[0])), "")
        self.start, self.end = _LEAD.match(source).end(), _TRAIL.match(source).start()  # type: ignore[union-attr]
        for tag in reversed(self.tags):
            if tag.end() == self.end:
                self.end = _TRAIL.match(source, 0, tag.start()).start()  # type: ignore[union-attr]
        self.end = max(self.start, self.end)

    def decoded(self, text: str) -> str:
        return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if self.cue.vtt else text

    def encoded(self, text: str) -> str:
        text = _LINE_END.sub(" ", text.translate(_ESCAPES) if self.cue.vtt else text)
        return _MARKUP.sub(lambda tag: tag[0].translate(_LOOKALIKES), text)


_Place = tuple[int, regex.Match[str]]  # a line's index, and a tag in it


def rewrite_captions(lines: list[Caption], translate: Translate) -> list[str]:
    """Translate lines that make one sentence. A line that no word is left for comes back as "", not as a blank line."""
    sources = [line.source for line in lines]
    unit, markup = _unit(lines)
    if not any(isinstance(part, str) and _LETTER.search(part) for part in unit):
        return sources
    translation = merge(translate(list(unit), f"line {lines[0].number}"))
    if translation == unit or not any(isinstance(part, str) and part.strip() for part in translation):
        return sources
    # Timestamps must rise, and an unpaired end tag must follow its start, so anchors keep their order.
    anchors = iter([tag for tag in markup if tag.kind == "anchor"])
    translation = [
        lines[0].encoded(part) if isinstance(part, str) else next(anchors) if part.kind == "anchor" else part
        for part in translation
    ]
    cues = [list(cue) for _, cue in groupby(lines, lambda line: line.cue)]
    shares = wrap(translation, [sum(len(line.text) for line in cue) for cue in cues], whole_pairs=True)
    written: list[str] = []
    shown: Unit = []
    for cue, share in zip(cues, shares, strict=True):
        shown = share or shown  # with fewer words than cues, the last stay on the screen
        for line, parts in zip(cue, wrap(shown, [1] * len(cue)), strict=True):
            text = "".join(part if isinstance(part, str) else markup[part] for part in parts)
            text = line.source[: line.start] + text + line.source[line.end :]
            if parts:
                last = len(written)
                written.append(text if any("-->" in source for source in sources) else text.replace("-->", "→"))
            else:
                written[last] = written[last].rstrip("\r\n") + text
                written.append("")
    return written


def _unit(lines: list[Caption]) -> tuple[Unit, dict[Tag, str]]:
    """The unit and the markup of its tags. The lines' edges are drawn back to let go of the tags that move."""
    starts: dict[_Place, _Place] = {}  # by either tag of a pair
    for pair in _moving(lines, _pairs(lines)):
        for index, tag in pair:
            starts[index, tag] = pair[0]
            lines[index].start = min(lines[index].start, tag.start())
            lines[index].end = max(lines[index].end, tag.end())
    unit: Unit = []
    markup: dict[Tag, str] = {}
    ids: dict[_Place, int] = {}
    for index, line in enumerate(lines):
        position = line.start
        for match in line.tags:
            if line.start <= match.start() < line.end:
                place = index, match
                number = ids.setdefault(starts.get(place, place), len(ids))
                if place in starts:
                    new = Tag("open" if starts[place] == place else "close", number)
                else:
                    new = Tag("break" if _BREAK.fullmatch(match[0]) else "anchor", number)
                unit += [line.decoded(line.source[position : match.start()]), new]
                markup[new], position = match[0], match.end()
        unit += [line.decoded(line.source[position : line.end]), " "]
    return merge(unit[:-1]), markup


def _pairs(lines: list[Caption]) -> list[tuple[_Place, _Place]]:
    """The start and end tags that are well nested inside one cue."""
    pairs = []
    opened: dict[tuple[Cue, str], list[_Place]] = defaultdict(list)
    stack: list[tuple[Cue, str]] = []
    for index, line in enumerate(lines):
        for tag in line.tags:
            if name := _NAME.match(tag[0]):
                key = line.cue, name[2].lower()
                if not name[1]:
                    stack.append(key)
                    opened[key].append((index, tag))
                elif opened[key]:
                    while (inner := stack.pop()) != key:
                        opened[inner].pop()
                    pairs.append((opened[key].pop(), (index, tag)))
    return pairs


def _moving(lines: list[Caption], pairs: list[tuple[_Place, _Place]]) -> list[tuple[_Place, _Place]]:
    """All but the pairs that give every line one style, from edge to edge."""
    styled: dict[str, set[int]] = defaultdict(set)
    edges = {
        ((first, start), (last, end))
        for (first, start), (last, end) in pairs
        if start.end() <= lines[first].start and end.start() >= lines[last].end
    }
    for (first, start), (last, _) in edges:
        styled[start[0]].update(range(first, last + 1))
    return [pair for pair in pairs if pair not in edges or len(styled[pair[0][1][0]]) < len(lines)]
