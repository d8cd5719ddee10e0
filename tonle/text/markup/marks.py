"""Decides which tokens of a plain text are markup, by pairing them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from tonle.tasks import interruptible
from tonle.text.markup.blocks import find_blocks
from tonle.text.markup.tokens import Token, find_tokens
from tonle.text.masking.protection import takes_exponent
from tonle.text.units.unit import Tag, TagKind

_DEEPEST = 32  # A judgement: deeper than markup nests. It bounds the recursion of those who read pairs.
_TAG_BRACKETS = ("<", "[", "{")  # the keys of pairs that may span lines start with these
_BETWEEN_MENTIONS = re.compile(r" (?:and|or|\.\.\.|…) ")  # Wrap it in <b> and </b>.
_RAISED_NUMBER = re.compile(r"[\W\d]{1,20}")  # a power or a footnote's mark


class Mark(NamedTuple):
    """A stretch of the text that becomes a tag, or the character that it spells."""

    start: int
    end: int
    kind: TagKind | Literal["escape"]


def find_marks(text: str, own_tags: dict[int, Tag]) -> list[Mark]:
    """The markup of a text, in order. Its pairs nest with each other, and with the format's own.

    `own_tags` are the format's, by the position of the character that stands for each.
    """
    blocks = find_blocks(text)
    edges = [0, *(edge for block in blocks for edge in block), len(text)]
    tokens = list(find_tokens(text, list(zip(edges[::2], edges[1::2], strict=True))))
    tokens += [Token(start, end, "break") for start, end in blocks]
    tokens.sort()
    partners = _pair(text, tokens, _enclosing_pairs(len(text), own_tags))
    return list(_marks(text, tokens, partners))


def _enclosing_pairs(length: int, own_tags: dict[int, Tag]) -> list[int]:
    """For each position, where the innermost of the format's pairs around it opens, or -1. Empty if it has none."""
    enclosing: list[int] = []
    openings = [-1]
    for position, tag in own_tags.items():
        if tag.kind in ("open", "close"):
            enclosing += [openings[-1]] * (position - len(enclosing))
            if tag.kind == "open":
                openings.append(position)
            else:
                openings.pop()
    return enclosing + [-1] * (length - len(enclosing)) if enclosing else []


def _pair(text: str, tokens: list[Token], enclosing: list[int]) -> dict[int, int]:
    """The index of each opening token's partner. What is left open inside a pair gets none."""
    partners: dict[int, int] = {}
    stack: list[int] = []
    open_by_key: defaultdict[str, list[int]] = defaultdict(list)  # the same indexes, so that none is searched for
    line_start = 0
    position = 0
    for index, token in enumerate(interruptible(tokens)):
        line_start = max(line_start, text.rfind("\n", position, token.start))
        position = token.start
        candidates = open_by_key[token.key]
        if token.role in ("close", "either") and candidates:
            opening = tokens[candidates[-1]]
            is_near = token.key.startswith(_TAG_BRACKETS) or token.key == "}" or opening.start >= line_start
            is_sibling = not enclosing or _are_siblings(opening, token, enclosing)
            if is_near and is_sibling:
                first = candidates[-1]
                partners[first] = index
                while stack and stack[-1] >= first:
                    for key in _keys(tokens[stack.pop()]):
                        open_by_key[key].pop()
                continue
        if token.role in ("open", "either"):
            stack.append(index)
            for key in _keys(token):
                open_by_key[key].append(index)
    return partners


def _keys(opening: Token) -> list[str]:
    """The keys of the tokens that may close this one."""
    return [opening.key, opening.key[0]] if opening.key.startswith(_TAG_BRACKETS) else [opening.key]


def _are_siblings(opening: Token, closing: Token, enclosing: list[int]) -> bool:
    ends = (opening.start, opening.end - 1, closing.start, closing.end - 1)
    return len({enclosing[position] for position in ends}) == 1


def _marks(text: str, tokens: list[Token], partners: dict[int, int]) -> Iterator[Mark]:
    closings: dict[int, TagKind | None] = {}  # what the partners of the tokens so far become, by their indexes
    depth = 0
    index = 0
    while index < len(tokens):
        token = tokens[index]
        kind: TagKind | Literal["escape"] | None
        if index in partners:
            closing = tokens[partners[index]]
            if whole := _kind_as_whole(text, token, closing):
                yield Mark(token.start, closing.end, whole)
                index = partners[index] + 1
                continue
            kind, closings[partners[index]] = _kinds_of_pair(text, token, closing, depth)
        elif index in closings:
            kind = closings.pop(index)
        else:
            kind = _kind_alone(token)
        if kind == "open":
            depth += 1
        elif kind == "close":
            depth -= 1
        if kind:
            yield Mark(token.start, token.end, kind)
        index += 1


def _kind_as_whole(text: str, opening: Token, closing: Token) -> TagKind | None:
    """The one tag that stands for a pair and all that it holds, if there is nothing in it to translate."""
    if opening.paired == "verbatim":
        return "break" if text.find("\n", opening.end, closing.start) >= 0 else "object"
    if opening.paired == "inline" and opening.end == closing.start:  # <0></0>
        return "object"
    if opening.key in ("<sup", "[sup") and _RAISED_NUMBER.fullmatch(text, opening.end, closing.start):
        return "object" if takes_exponent(text, opening.start) else "anchor"
    return None


def _kinds_of_pair(text: str, opening: Token, closing: Token, depth: int) -> tuple[TagKind | None, TagKind | None]:
    if opening.paired == "text":
        return None, None
    if _BETWEEN_MENTIONS.fullmatch(text, opening.end, closing.start):
        return "object", "object"
    if opening.paired == "block":
        return "break", "break"
    return ("open", "close") if depth < _DEEPEST else ("anchor", "anchor")


def _kind_alone(token: Token) -> TagKind | Literal["escape"] | None:
    if token.role == "open" or token.role == "close" or token.role == "either":
        return None if token.alone == "text" else token.alone
    return token.role
