"""JSON and calls of tools that are written out in a text. Programs read them, so they stay as they are."""

import re
from bisect import bisect
from collections.abc import Callable, Iterator

from tonle.documents.tables.choices import QUOTED
from tonle.text.edits import Edit, Span, splice
from tonle.text.markup.marks import find_marks
from tonle.text.units.builder import HiddenText
from tonle.text.units.unit import TagKind, Translate, Unit

_FENCE = r"^[ \t]*+(?P<fence>```|~~~)(?s:.*?)(?:^[ \t]*+(?P=fence)|\Z)"  # code, which is another rule's to keep
_TOOL_TAG = r"<(?P<tag>tool_call|tool_response|tool_result|tools|function_?call|function_response)>"
_TOOL_CALL = (
    rf"{_TOOL_TAG}\s*+(?=[\[{{<])(?!</)(?:"
    r"(?s:(?!<(?P=tag)>).)*?</(?P=tag)>"  # <tool_call>{...}</tool_call>
    r"|.*)"  # or with no end tag, the rest of the line
)
_JSON_START = (
    r"(?:^|(?<=:))[ \t]*+(?P<json>)"  # at the start of a line, or after a colon
    r"""(?=(?:\[\s*+)?\{\s*+["']|\[\s*+")"""  # {"a", [{"a" or ["a"
)
# ReAct's call: a line that names the tool, and one with its input. An input of JSON is found as any other is.
_ACTION_INPUT = "Action Input:"
_ACTION = rf"^(?P<action>Action:.*+\n{_ACTION_INPUT}(?:[ \t]*+[^\s\[{{].*)?)"
_DATA = re.compile(f"{_FENCE}|{_TOOL_CALL}|{_ACTION}|{_JSON_START}", re.MULTILINE)
_SIGN_OF_DATA = re.compile(r'[{<]|\[\s*+"')
_IN_SENTENCE = re.compile(
    r"""(?P<kept>`[^`\n]*+`|\{(?!\s*+["'])[^{}\n]*+\})"""  # `code` and {{ templates }}, which other rules keep
    r"|(?<![\w./\\=$@#-])(?:"  # not in the middle of a name or a URL
    r"[A-Za-z_][\w.]*+(?=\(\s*+\w++ ?=)"  # Search(query="rice")
    r"""|[a-z_][\w.]*+(?=\(\s*+["'\[{])"""  # search("rice"), but not a contract's Seller("the Farmer")
    r")(?P<call>)"
    rf"|(?=(?:\[\s*+)?\{{\s*+(?:{QUOTED.pattern})\s*+:)",  # {"query": or [{"query":
    re.ASCII,
)
_TWO_WORDS = re.compile(r"[^\W\d] ++[^\W\d]")  # which, outside its strings, make a call a remark in brackets
_TOKEN = re.compile(rf"""{QUOTED.pattern}|[][{{}}()"']""")  # a string, a bracket, or a quote that is never closed
_AFTER_JSON = re.compile(r"[ \t,]*+(?:[\r\n<A-Z]|\Z)")  # anything else goes on with its sentence
_MOST_UNCLOSED = 20  # brackets in one text. Each may have all of it read, so they are bounded. A judgement


def translate_around(text: str, spans: list[Span], translate: Callable[[str], str]) -> str:
    """Translate what lies between these spans of a text."""
    edits = []
    position = 0
    for start, end in [*spans, (len(text), len(text))]:
        between = text[position:start]
        if prose := between.strip():
            prose_start = start - len(between.lstrip())
            edits.append(Edit(prose_start, prose_start + len(prose), translate(prose)))
        position = end
    return splice(text, edits)


def data_spans(text: str) -> Iterator[Span]:
    """Where JSON and tool calls stand apart from a text's sentences."""
    if not _SIGN_OF_DATA.search(text) and _ACTION_INPUT not in text:
        return
    position = 0
    broken = 0
    while broken < _MOST_UNCLOSED and (match := _DATA.search(text, position)):
        position = match.end()
        if match["tag"] or match["action"]:
            yield match.span()
        elif match["json"] is not None:
            end = _end_of_bracket(text, position)
            if end is None:
                broken += 1
                position += 1
                continue
            if _AFTER_JSON.match(text, end):
                yield position, end
            position = end


def with_calls_kept(translate: Translate) -> Translate:
    """Wrap `translate` so that it is given a tag for each call and each piece of JSON inside a sentence."""

    def translate_unit(unit: Unit, where: str) -> Unit:
        if not any(isinstance(part, str) and ("(" in part or "{" in part) for part in unit):
            return translate(unit, where)
        hidden = HiddenText(unit, _calls_in)
        return hidden.restore(translate(hidden.unit, where))

    return translate_unit


def _calls_in(text: str) -> list[tuple[int, int, TagKind]]:
    return [(start, end, "object") for start, end in _outside_markup(text, list(_spans_in_sentences(text)))]


def _spans_in_sentences(text: str) -> Iterator[Span]:
    position = 0
    broken = 0
    while broken < _MOST_UNCLOSED and (match := _IN_SENTENCE.search(text, position)):
        position = match.end()
        if match["kept"]:
            continue
        end = _end_of_bracket(text, position)
        if end is None:
            broken += 1
            position += 1
            continue
        if match["call"] is None or _is_call(match[0], text[position:end]):
            yield match.start(), end
        position = end


def _is_call(name: str, arguments: str) -> bool:
    """Whether these are a program's, and no words with a remark such as results(p = 0.05)."""
    syntax, strings = QUOTED.subn("", arguments)
    return (strings > 0 or "_" in name) and not _TWO_WORDS.search(syntax)


def _outside_markup(text: str, spans: list[Span]) -> list[Span]:
    """Markup and lines of code are kept whole by other rules. A tag would part them, and a model might move it."""
    if not spans:
        return []
    edges = [edge for mark in find_marks(text, {}) for edge in (mark.start, mark.end)]
    # The second character counts, as JSON's first brace may be a mark of its own.
    return [(start, end) for start, end in spans if bisect(edges, start + 1) % 2 == 0]


def _end_of_bracket(text: str, start: int) -> int | None:
    """Where the bracket at `start` is closed. Brackets are counted, as models also write JSON with Python's quotes."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if token[0] in "[{(":
            depth += 1
        elif token[0] in "]})":
            depth -= 1
        elif len(token[0]) == 1:
            return None
        if not depth:
            return token.end()
    return None
