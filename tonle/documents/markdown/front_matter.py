"""The YAML, TOML or JSON at the top of a Markdown file. Only the values that a site shows as prose are translated."""

import json
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import regex
import yaml

from tonle.documents.io.json_strings import MAX_DEPTH, find_strings, literal
from tonle.documents.io.listing import listed
from tonle.documents.io.yaml_scalars import double_quoted, is_block, write_block, write_scalar
from tonle.errors import Unreadable
from tonle.tasks import interruptible
from tonle.text.edits import Edit, splice
from tonle.text.scripts import has_words
from tonle.text.units.unit import Translate, translate_text

_FRONT_MATTER = regex.compile(
    r"(?:---|\+\+\+(?P<toml>))[ \t]*+\r?\n"
    # A key or a table comes first, which a rule with prose under it lacks.
    r"""(?=(?:\s|#.*+)*+(?:["']?[\w-][\w .-]*+["']?[:=]|(?(toml)\[|(?!))))"""
    r"(?:(?:.*+\n)*?(?:---|\.\.\.|\+\+\+)[ \t]*+(?:\r?\n|\Z)"
    r"|(?:(?:[a-z][\w-]*+:.*+|[ #-].*+|\r?)\n)*+(?:[a-z][\w-]*+:.*+| .*+)?\Z)"  # VitePress takes it with no end
)
_LONE_RETURN = regex.compile(r"\r(?!\n)")  # a line end of old Macs
_JSON_START = regex.compile(r'\{\s*+"')
_REST_OF_LINE = regex.compile(r"[ \t]*+(?:\r\n?|\n|\Z)")
_HUGO_KEYS = {"title", "date", "draft", "weight"}  # one of these tells front matter from a page that starts with JSON

# Keys are compared in lower case and without _ and -, so that linktitle stands for linkTitle and link_title too.
_PROSE_KEY = regex.compile(
    r"(?:sub|link|menu|nav|short|page|seo|meta|og|toc|abstract)?title|titletemplate|(?:meta|seo|og|short)?description"
    r"|summary|abstract|excerpt|lead|intro|tagline|headline|caption|(?:image)?alt(?:text)?|thanks"
    r"|(?:sidebar|pagination)label"
)
_PROSE_PATH = regex.compile(
    r"(?:hero|hero\.actions|prev|next)\.text|features\.(?:details|linktext)|prev|next"  # VitePress
    r"|(?:sidebar|prev|next)\.label|banner\.content"  # Starlight
)
_NOT_PROSE_INSIDE = {"author", "authors", "references", "tags", "categories", "head", "build", "target", "output"}
_ADDRESS = regex.compile(
    r"(?:[^\s/]*+/){2}\S*+|[./#]\S*|\S+\.(?:md|html|png|jpe?g|svg)|true|false|null", regex.IGNORECASE
)
_SENTENCE = regex.compile(r"\A\W*+\p{Lu}\p{Ll}*+(?:,? \p{L}++){1,6}? \p{Ll}{2}")  # Join us today
_WRAPPED_LINE_END = regex.compile(r"(?<=\S)\n(?=\p{Ll})")
_STRETCH = regex.compile(r"(?:(?!:title\b)[^\n])+|:title")  # a line, or its parts around VitePress's placeholder

# A key at the start of a line, with all that is indented or listed under it.
_YAML_ENTRY = regex.compile(
    r"""(?<![^\r\n])["']?(?P<key>\w[\w .-]*+)["']?:"""
    r"(?P<rest>[^\r\n]*+(?:[\r\n]++(?:[ \t#\]}]|-(?!--))[^\r\n]*+)*+[\r\n]*+)"
)
_BARE_LINE = regex.compile(r" +(?P<text>\w[^\r\n]*?)\s*")
_TOML_TOKEN = regex.compile(
    r"""
      \#[^\r\n]*+
    | (?<![^\r\n])[ \t]*+\[\[?(?P<table>[^\[\],\r\n]++)\]\]?(?=[ \t]*+[\r\n\#])     # [params]
    | (?P<key>(?:[\w-]++|"[^"\r\n]*+")(?:\.(?:[\w-]++|"[^"\r\n]*+"))*+)[ \t]*+=      # cover.alt =
    | (?P<string>"{3}(?:[^"\\]|\\[\s\S]|"(?!""))*+"{3,5}|'{3}(?:[^']|'(?!''))*+'{3,5}
        |"(?:[^"\\\r\n]|\\.)*+"?|'[^'\r\n]*+'?)
    | (?P<brace>[{}])
    | [\w.-]++
    """,
    regex.VERBOSE,
)
_UNREADABLE = (
    "The front matter's {} was left as it was. Check its quotation marks and indentation, "
    "and that each backslash starts an escape, which is not half of a surrogate pair."
)
_SHARED = "The front matter's {} was left as it was, because it has a YAML anchor or tag."


class _Value(NamedTuple):
    """A string in front matter."""

    keys: tuple[str, ...]  # from the top down, without the positions in lists
    text: str
    start: int
    end: int
    write: Callable[[str], str]
    problem: str = ""  # the warning to give in place of a translation


def find_front_matter(text: str) -> str:
    """The front matter that a file's text starts with, or ""."""
    if _JSON_START.match(text):
        return _find_json(text)
    found = _FRONT_MATTER.match(_LONE_RETURN.sub("\n", text) if text.startswith(("---", "+++")) else "")
    return text[: found.end()] if found else ""


def _find_json(text: str) -> str:
    try:
        fields, end = json.JSONDecoder().raw_decode(text)
        find_strings(text[:end], "")  # which refuses more than the decoder does
    except (ValueError, RecursionError, Unreadable):
        return ""
    line_end = _REST_OF_LINE.match(text, end)
    return text[: line_end.end()] if line_end and _HUGO_KEYS & fields.keys() else ""


def rewrite_front_matter(front_matter: str, translate: Translate, warn: Callable[[str], None]) -> str:
    read = {"{": _json_values, "+": _toml_values}.get(front_matter[:1], _yaml_values)
    values = list(interruptible(read(front_matter)))
    paths = {_path(value.keys) for value in values}
    edits = []
    left = []
    for value in interruptible(values):
        if not _is_prose(value, paths):
            if _SENTENCE.search(value.text) and _NOT_PROSE_INSIDE.isdisjoint(value.keys):
                left.append(".".join(value.keys))
            continue
        if value.problem:
            warn(value.problem.format(f"`{'.'.join(value.keys)}`"))
            continue
        text = _WRAPPED_LINE_END.sub(" ", value.text)
        translation = _STRETCH.sub(lambda stretch: _translate_stretch(stretch[0], translate), text)
        if translation != text:
            edits.append(Edit(value.start, value.end, value.write(translation)))
    if left:
        warn(f"These keys of the front matter seem to hold text, and were left: {listed(list(dict.fromkeys(left)))}.")
    return splice(front_matter, edits)


def _translate_stretch(text: str, translate: Translate) -> str:
    if text == ":title" or not has_words(text):
        return text
    words = text.strip()
    return text.replace(words, translate_text(words, translate, "the front matter"), 1)


def _path(keys: tuple[str, ...]) -> str:
    return ".".join(keys).lower().replace("_", "").replace("-", "")


def _is_prose(value: _Value, paths: set[str]) -> bool:
    path = _path(value.keys)
    *parents, key = path.split(".")
    if not has_words(value.text) or _ADDRESS.fullmatch(value.text) or _NOT_PROSE_INSIDE.intersection(parents):
        return False
    if path in ("prev", "next"):  # words in VitePress, and a page's name in some Hugo themes
        return " " in value.text or value.text[0].isupper()
    if path in ("parent", "grandparent"):  # Just the Docs finds a page's parent by its title
        return "navorder" in paths
    if key == "name" and parents[:1] in (["menu"], ["menus"]):  # with no identifier, Hugo knows an entry by its name
        return path.removesuffix("name") + "identifier" in paths
    return bool(_PROSE_KEY.fullmatch(key) or _PROSE_PATH.fullmatch(path))


def _json_values(source: str) -> Iterator[_Value]:
    for string in find_strings(source, "The front matter"):
        keys = tuple(key for key in string.path if isinstance(key, str))
        yield _Value(keys, string.text, string.start, string.end, literal)


def _toml_values(source: str) -> Iterator[_Value]:
    tables: list[tuple[str, ...]] = [()]  # the keys of the table, and of each inline table that is open
    keys: tuple[str, ...] = ()
    for token in _TOML_TOKEN.finditer(source):
        if token["table"]:
            tables = [_toml_keys(token["table"])]
        elif token["key"]:
            keys = tables[-1] + _toml_keys(token["key"])
        elif token["brace"] == "{" and len(tables) <= MAX_DEPTH:
            tables.append(keys)
        elif token["brace"] == "}" and len(tables) > 1:
            keys = tables.pop()
        elif token["string"]:
            try:
                yield _Value(keys, tomllib.loads(f"text = {token[0]}")["text"], *token.span(), double_quoted)
            except tomllib.TOMLDecodeError:
                yield _Value(keys, token[0], *token.span(), double_quoted, _UNREADABLE)


def _toml_keys(dotted: str) -> tuple[str, ...]:
    return tuple(key.strip(" \"'") for key in dotted.split("."))


def _yaml_values(source: str) -> Iterator[_Value]:
    """Each top-level entry is read alone, so that a mistake in one, which some generators forgive, spoils no other."""
    for entry in _YAML_ENTRY.finditer(source):
        try:
            yield from list(_yaml_entry_values(entry[0], entry.start()))
        except (yaml.YAMLError, ValueError, OverflowError):
            keys = (entry["key"],)
            bare = _BARE_LINE.fullmatch(source, *entry.span("rest"))  # title: Note: this
            if bare:
                yield _Value(keys, bare["text"], *bare.span("text"), write_scalar)
            else:
                yield _Value(keys, entry["rest"], *entry.span("rest"), write_scalar, _UNREADABLE)


class _Collection(NamedTuple):
    """A YAML mapping or list that is being read."""

    keys: tuple[str, ...]
    is_mapping: bool
    is_flow: bool


def _yaml_entry_values(entry: str, offset: int) -> Iterator[_Value]:
    collections = [_Collection((), is_mapping=False, is_flow=False)]
    key: str | None = None  # of the value that comes next in a mapping
    for event in interruptible(yaml.parse(entry, yaml.BaseLoader)):
        if isinstance(event, yaml.CollectionEndEvent):
            collections.pop()
            key = None
        elif isinstance(event, yaml.ScalarEvent) and collections[-1].is_mapping and key is None:
            key = event.value
        elif isinstance(event, yaml.NodeEvent):
            keys = collections[-1].keys + ((key,) if key else ())
            key = None
            if isinstance(event, yaml.CollectionStartEvent):
                if len(collections) > MAX_DEPTH:
                    raise yaml.YAMLError
                collections.append(_Collection(keys, isinstance(event, yaml.MappingStartEvent), bool(event.flow_style)))
            elif isinstance(event, yaml.ScalarEvent):
                yield _yaml_value(entry, offset, event, keys, collections[-1].is_flow)


def _yaml_value(entry: str, offset: int, scalar: yaml.ScalarEvent, keys: tuple[str, ...], in_flow: bool) -> _Value:
    assert scalar.start_mark and scalar.end_mark
    start = scalar.start_mark.index
    written = entry[start : scalar.end_mark.index].rstrip()
    # This joins the halves of each surrogate pair, as in "\ud83d\ude00", and raises for a half that is alone.
    text = scalar.value.encode("utf-16", "surrogatepass").decode("utf-16")
    write = partial(write_scalar, like=written, in_flow=in_flow)
    if is_block(written):
        write = partial(write_block, like=written, like_text=text)
    problem = _SHARED if scalar.anchor or scalar.tag else ""
    return _Value(keys, text, offset + start, offset + start + len(written), write, problem)
