"""Conversations: what people and models say is translated, and what passes between a model and its tools is not.

The names are those of OpenAI's, Anthropic's and Gemini's messages and of ShareGPT. The lists are judgements.
"""

import re
from collections.abc import Collection, Iterable, Iterator

from tonle.documents.markup.html import names as word_set
from tonle.documents.tables.columns import Path, Sample, fold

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
