"""Conversations: what people and models say is translated, and what passes between a model and its tools is not.

The names are those of OpenAI's, Anthropic's and Gemini's messages and of ShareGPT. The lists are judgements.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator

from tonle.documents.markup.html import names as word_set
from tonle.documents.tables.choices import QUOTED
from tonle.documents.tables.columns import Sample, fold
from tonle.text.edits import Edit, splice

Path = tuple[str | int, ...]  # keys, and positions in lists

_ROLE_KEYS = word_set("role from speaker")
_PEOPLE = word_set("system developer user human prompter assistant gpt chatgpt model bot ai")
_TOOLS = word_set("tool function observation ipython functioncall functionresponse toolcall toolresponse toolresult")
_KIND_OF_PART = re.compile(  # the folded `type` of a part that holds no prose
    r"(?:server|mcp)?(?:tool|function).*"  # tool_use, function_call_output
    r"|.*(?:call|calloutput|result)"  # web_search_call, code_execution_result
    r"|(?:input|output)?(?:image|audio|video|file).*"  # image_url
    r"|(?:executable)?code"
)
# Where in a message its text is: whole, in parts, or as the model's reasoning.
_BODIES = word_set("content value text parts")
_KEYS_IN_PARTS = word_set("text value thinking parts")
_REASONING = word_set("reasoning_content reasoning thinking refusal")
_MESSAGE_DATA = _ROLE_KEYS | word_set("name type recipient channel id tool_call_id")
# Folded keys of what a tool is called with, gives back or is described by.
_CALL_KEY = re.compile(r"(?:tool|function)(?:call|response|result)s?")
_TOOL_KEY = re.compile(r"(?:available)?(?:tool|function).*|responseformat|arguments|parameters")
_SCHEMA_KEYS = word_set("parameters inputschema arguments")
_DEEPEST_MESSAGE = 8  # keys down. A judgement: a request in a batch has its messages at two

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
_DATA = re.compile(f"{_FENCE}|{_TOOL_CALL}|{_JSON_START}", re.MULTILINE)
_JSON_TOKEN = re.compile(rf"""{QUOTED.pattern}|[][{{}}"']""")  # a string, a bracket, or a quote that is never closed
_AFTER_JSON = re.compile(r"[ \t,]*+(?:[\r\n<A-Z]|\Z)")  # anything else goes on with its sentence
_MOST_BROKEN_JSON = 20  # in one text. Each failure may read all of it, so they are bounded. A judgement


class Chat:
    """What the columns of a table's messages are for. In a table with none, only tools' schemas are found."""

    def __init__(self, names: Collection[str], sample: Sample[str]) -> None:
        self.texts: set[str] = set()
        self.data: set[str] = set()  # roles, ids, tool calls and tools' schemas
        self.bodies: dict[str, str] = {}  # for a column of parts, such as messages.content.text, the whole's name
        with_bodies = {parent for column in names for parent in _parents_of_body(column)}
        role_columns = (column for column in names if _holds_roles(column, sample))
        self._role_columns = {column for column in role_columns if _message_of(column) in with_bodies}
        messages = {_message_of(column) for column in self._role_columns}
        self._type_columns: set[str] = set()
        schemas = {parent for column in names for parent in _parents_of_schema(column)}
        for column in names:
            keys = column.split(".")
            is_for_tools = any(_TOOL_KEY.fullmatch(fold(key)) for key in keys)
            if is_for_tools and (messages or keys[0] in schemas):
                self.data.add(column)
            elif messages:
                self._read_column(column, keys, messages)

    def _read_column(self, column: str, keys: list[str], messages: set[str]) -> None:
        depths = [depth for depth in range(min(len(keys), _DEEPEST_MESSAGE)) if ".".join(keys[:depth]) in messages]
        if not depths:
            return
        key, *inner = keys[depths[-1] :]
        if keys[-1] == "type" and len(keys) > 1:  # a row's own type is a label
            self._type_columns.add(column)
        if not inner and key in _BODIES | _REASONING:
            self.texts.add(column)
        elif key in _BODIES and len(inner) == 1 and inner[0] in _KEYS_IN_PARTS:
            self.texts.add(column)
            self.bodies[column] = ".".join(keys[:-1])
        elif key in _MESSAGE_DATA or (key in _BODIES and inner):
            self.data.add(column)

    def of_tools(self, values: Iterable[tuple[str, Path, str]]) -> set[Path]:
        """The paths of the messages and parts that hold no prose, given a row's columns, paths and strings."""
        found = set()
        for column, path, text in values:
            if column in self._role_columns:
                if _is_tool(text):
                    found.add(path[:-2] if path[-2:] == ("author", "role") else path[:-1])
            elif column in self._type_columns and _KIND_OF_PART.fullmatch(fold(text)):
                found.add(path[:-1])
        return found


def _is_tool(role: str) -> bool:
    return role not in _PEOPLE and (fold(role) in _TOOLS or role.startswith("functions."))


def _holds_roles(column: str, sample: Sample[str]) -> bool:
    """Whether a column says who speaks. In a list of people, a role is a job, and a `from` is an address."""
    if column.rpartition(".")[2] not in _ROLE_KEYS:
        return False
    roles = sample.of(column)
    known = [role for role in roles if role.lower() in _PEOPLE or _is_tool(role)]
    return len(known) >= len(roles) / 2  # so also in a shard with no rows


def _message_of(role_column: str) -> str:
    parent, _, _ = role_column.replace(".author.role", ".role").rpartition(".")
    return parent


def _parents_of_body(column: str) -> list[str]:
    """The `messages` of messages.content.text, and its messages.content."""
    keys = column.split(".", _DEEPEST_MESSAGE)
    return [".".join(keys[:depth]) for depth, key in enumerate(keys) if key in _BODIES]


def _parents_of_schema(column: str) -> Iterator[str]:
    """The `tools` of tools.function.parameters.type. Without parameters, tools may be hammers."""
    first, *others = column.split(".")
    has_schema = not _SCHEMA_KEYS.isdisjoint(map(fold, others))
    if _CALL_KEY.fullmatch(fold(first)) or (_TOOL_KEY.fullmatch(fold(first)) and has_schema):
        yield first


def translate_around(text: str, spans: list[tuple[int, int]], translate: Callable[[str], str]) -> str:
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


def data_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where JSON and tool calls are written out in a text."""
    position = 0
    broken = 0
    while broken < _MOST_BROKEN_JSON and (match := _DATA.search(text, position)):
        position = match.end()
        if match["tag"]:
            yield match.span()
        elif match["json"] is not None:
            end = _end_of_json(text, position)
            if end is None:
                broken += 1
                position += 1
                continue
            if _AFTER_JSON.match(text, end):
                yield position, end
            position = end


def _end_of_json(text: str, start: int) -> int | None:
    """Where the bracket at `start` is closed. Brackets are counted, as models also write JSON with Python's quotes."""
    depth = 0
    for token in _JSON_TOKEN.finditer(text, start):
        if token[0] in "[{":
            depth += 1
        elif token[0] in "]}":
            depth -= 1
        elif len(token[0]) == 1:
            return None
        if not depth:
            return token.end()
    return None
