"""The prose among the attributes of a component, a shortcode, a template's tag or an attribute list."""

from collections.abc import Callable, Iterator
from html import unescape

import regex

from tonle.documents.io.escaping import references_for
from tonle.documents.markdown.syntax.patterns import BRACES
from tonle.text.edits import Edit
from tonle.text.markup.html_names import names
from tonle.text.masking.placeholders import TEMPLATE_TAG
from tonle.text.scripts import has_words

_PROSE = names(
    "alt aria-label caption data-title data-toc-label description fig-alt fig-cap header heading label linktext "
    "message placeholder subtitle summary tbl-cap text title tooltip"
)
_PROSE_IF_WORDS = names("body content")  # which hold a keyword as often
# The shortcodes whose title may have no name, as in {{< tab "The title" >}}.
_TITLED = names("accordion admonition alert button callout card collapse details expand hint notice spoiler tab")
_ATTRIBUTE = regex.compile(
    rf"""
    (?: (?P<name>[^\s="'`{{}},]++) \s*+ (?: = | :(?=\s) ) \s*+ )?
    (?: "(?P<value>(?:\\"(?![\s/>]*+$)|[^"])*+)" | '(?P<value>[^']*+)' | `[^`]*+` | (?P<script>{BRACES})
      | [^\s"'`]++ )
    """,
    regex.VERBOSE,
)
_IN_SCRIPT = regex.compile(
    r"""
      (?: (?<![\w-]) (?P<name>[\w-]++) (?: :\s*+ | =\{ ) )?                   # label: or title={
      (?: "(?P<value>(?:[^"\\\n]|\\.)*+)" | '(?P<value>(?:[^'\\\n]|\\.)*+)' )
    | `[^`]*+` | >[^<>{}]++<                                                            # a template, or JSX's text
    """,
    regex.VERBOSE,
)
_NAME_IN_CODE = regex.compile(r"\S*?(?:[_/\\@#=$]|\w[.:]\w|\p{Ll}\p{Lu}|^\.)\S*+|[a-z0-9]++(?:-[a-z0-9]++)++")  # a.py
_SENTENCE_START = regex.compile(r"\p{Lu}\p{Ll}*+,? \p{L}")
_TEMPLATE_TAG = regex.compile(TEMPLATE_TAG)
_SPACE = regex.compile(r"[ \t\r\n]++")
# Shortcodes and Liquid have no escapes in common, so a sign that could end a value gives way to one that looks like it.
_LOOKALIKES = {'"': "”", "'": "’", "\\": "＼", "{": "｛", "}": "｝", "<": "‹", "|": "｜", "`": "‘"}
_REFERENCES = references_for("&<\"'") | {"{": "&#123;", "}": "&#125;", "|": "&#124;", "\\": "&#92;"}


def translate_attributes(
    tag: regex.Match[str], translate: Callable[[str], str], leave: Callable[[str], None]
) -> Iterator[Edit]:
    """The edits that translate a match's group "attributes", at their places in the page.

    `leave` is given the source of each value that stays.
    """
    is_element = tag[0].startswith("<")
    is_fence = "fence" in tag.re.groupindex
    has_bare_title = not is_element and tag.groupdict().get("name") in _TITLED
    for attribute, is_script in _attributes(tag):
        source = attribute["value"]
        if not source or not _is_prose(attribute, has_bare_title) or (is_script and "\\" in source):
            leave(attribute[0])
            continue
        if is_fence and not _SENTENCE_START.match(source):  # most such titles name a file or a command
            continue
        quote = tag.string[attribute.end("value")]
        has_references = is_element and not is_script
        text = unescape(source) if has_references else source.replace('\\"', '"')
        text = _SPACE.sub(" ", text)
        translation = translate(text)
        if translation != text:
            written = _write(translation, source, quote, _REFERENCES if has_references else _LOOKALIKES)
            yield Edit(*attribute.span("value"), written)


def _attributes(tag: regex.Match[str]) -> Iterator[tuple[regex.Match[str], bool]]:
    """Each attribute, and whether it is JavaScript: a string in values={[{label: "One"}]} counts as one."""
    for attribute in _ATTRIBUTE.finditer(tag.string, *tag.span("attributes")):
        if attribute["script"] and tag[0].startswith("<"):
            yield from ((string, True) for string in _IN_SCRIPT.finditer(tag.string, *attribute.span()))
        else:
            yield attribute, False


def translate_tooltip(source: str, translate: Callable[[str], str]) -> str:
    """Plain text that runs to the end of its line."""
    translation = translate(source)
    return source if translation == source else _write(translation, source, "", _LOOKALIKES)


def _is_prose(attribute: regex.Match[str], has_bare_title: bool) -> bool:
    name = (attribute["name"] or "").lower()
    value = _TEMPLATE_TAG.sub("", attribute["value"]).strip()
    if not has_words(value) or (" " not in value and _NAME_IN_CODE.fullmatch(value)):
        return False
    if has_bare_title and name in ("", "name"):
        return not value[0].islower()
    return name in _PROSE or (name in _PROSE_IF_WORDS and " " in value)


def _write(translation: str, source: str, quote: str, escapes: dict[str, str]) -> str:
    """A value on one line. A sign stays as it is if the source had it so, as in a template's tag."""
    signs = [sign for sign in "<{}|`" if sign not in source] + [quote, "&"]
    table = {sign: escapes[sign] for sign in signs if sign in escapes}
    if source.count("\\") == source.count('\\"'):
        table["\\"] = escapes["\\"]
    return _SPACE.sub(" ", translation).translate(str.maketrans(table))
