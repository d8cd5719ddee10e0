"""The YAML or TOML at the top of a Markdown file. Only its title, description and summary are translated."""

import json
from collections.abc import Callable

import regex
import yaml

from tonle.text.scripts import has_words
from tonle.text.units.unit import Translate, translate_text

_FRONT_MATTER = regex.compile(
    r"(?:---|\+\+\+)[ \t]*+\r?\n"  # --- starts YAML, and +++ starts TOML
    r"""(?=(?:\s|#.*+)*+["']?[\w-][\w .-]*+["']?[:=])"""  # a key comes first, which a rule with prose under it lacks
    r"(?:.*+\n)*?"
    r"(?:---|\.\.\.|\+\+\+)[ \t]*+(?:\r?\n|\Z)"
)
_LONE_RETURN = regex.compile(r"\r(?!\n)")  # a line end of old Macs
_FIELD = regex.compile(
    r"(?<![^\r\n])(?P<key>(?:title|description|summary) *+[:=][ \t]*+)"  # title: or title =
    r"(?P<rest>[^\r\n]*+(?:\s*[\r\n][ \t]++[^\s#][^\r\n]*+)?)"  # with the next line, if the value goes on there
)
_ONE_LINE_VALUE = regex.compile(
    r"(?P<value>"
    r'"(?:[^"\\]|\\.)*+"'  # "a \"b\""
    r"|'(?:[^']|'')*+'"  # 'it''s'
    r"""|[^\s"'>|&*!\[{#](?: *+[^\s#]|#)*+"""  # bare words, which do not start with one of YAML's signs
    r")(?P<comment>[ \t]*+(?:#.*)?)"
)
# What YAML might not read as the same text without quotes.
_NEEDS_QUOTES = regex.compile(
    r"^\P{L}"  # a number, or a sign such as - or [
    r"|:(?: |$)"  # Note: this
    r"| #"  # a comment
    r"|\p{Cc}"  # a line end or a tab
    r"|\s$"
    r"|^(?:y|n|yes|no|on|off|true|false|null)$",
    regex.IGNORECASE,
)
# What JSON writes as it is, but YAML forbids or reads as a line end.
_NEEDS_ESCAPE = regex.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_LEFT = "A title, description or summary in the front matter was left as it was."
_NOT_ONE_LINE = f"{_LEFT} Write it as one line of text."
_WRONG_ESCAPE = f"{_LEFT} A backslash in it starts no escape, or only half of a surrogate pair. Correct or remove that."


def find_front_matter(text: str) -> str:
    """The front matter that a file's text starts with, or ""."""
    found = _FRONT_MATTER.match(_LONE_RETURN.sub("\n", text) if text.startswith(("---", "+++")) else "")
    return text[: found.end()] if found else ""


def rewrite_front_matter(front_matter: str, translate: Translate, warn: Callable[[str], None]) -> str:
    return _FIELD.sub(lambda field: field["key"] + _rewrite_value(field["rest"], translate, warn), front_matter)


def _rewrite_value(source: str, translate: Translate, warn: Callable[[str], None]) -> str:
    """Translate a field's value, keeping the comment after it."""
    found = _ONE_LINE_VALUE.fullmatch(source)
    text = _unquote(found["value"]) if found else None
    if found is None or text is None:
        if has_words(source):
            warn(_WRONG_ESCAPE if found else _NOT_ONE_LINE)
        return source
    if not has_words(text) or text in ("true", "false", "null"):
        return source
    translation = translate_text(text, translate, "the front matter")
    if translation == text:
        return source
    if source.startswith(('"', "'")) or _NEEDS_QUOTES.search(translation):
        translation = _quote(translation)
    return translation + found["comment"]


def _quote(text: str) -> str:
    """The text as a string that both YAML and TOML read."""
    written = json.dumps(text, ensure_ascii=False)
    return _NEEDS_ESCAPE.sub(lambda character: f"\\u{ord(character[0]):04x}", written)


def _unquote(value: str) -> str | None:
    """The text of a value, or None if it cannot be read."""
    if value.startswith("'"):
        return value[1:-1].replace("''", "'")
    if not value.startswith('"'):
        return value
    if "\\" not in value:
        return value[1:-1]
    try:
        text: str = yaml.load(value, yaml.BaseLoader)  # TOML's escapes are among YAML's
        # This joins the halves of each surrogate pair, as in "\ud83d\ude00", and raises for a half that is alone.
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except (yaml.YAMLError, ValueError, OverflowError):
        return None
