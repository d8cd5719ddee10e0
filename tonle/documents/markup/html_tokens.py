"""Reading HTML's text and tags, however broken, much as a browser reads them."""

from collections.abc import Iterator

import regex

from tonle.documents.markup.outline import COMMENT, DOCTYPE, INSTRUCTION

# The elements whose content is not markup.
RAW = frozenset({"iframe", "noembed", "noframes", "script", "style", "textarea", "title", "xmp"})

_VALUE = r"""(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+)"""  # "a b", 'a b' or a. The closing quote may never come
_TEXT = r"(?P<text>(?:[^<]++|<(?![a-zA-Z!?]|/[a-zA-Z]))++)"  # with any "<" that starts no tag, as in 1 < 2
_TAG = (
    r"<(?P<end>/?)(?P<name>[a-zA-Z][^\s/>]*+)"  # <a or </a
    rf"(?P<attributes>(?:[^>=/]++|/(?!>)|=\s*+{_VALUE})*+)"  # href="/" hidden
    r"(?P<close>/?>|\Z)"  # > or />, and empty if the text ends first
)
_CDATA_SECTION = r"<!\[CDATA\[.*?(?:\]\]>|\Z)"
_BOGUS_COMMENT = r"<[^>]*+>?"  # anything else, such as <![endif]>
_TOKEN = regex.compile(
    rf"{_TEXT}|{_TAG}|(?P<doctype>{DOCTYPE})|{COMMENT}|{INSTRUCTION}|{_CDATA_SECTION}|{_BOGUS_COMMENT}",
    regex.DOTALL | regex.ASCII,
)
_ATTRIBUTE = regex.compile(rf"(?P<name>[^\s/=>]++)(?:\s*+=\s*+(?P<value>{_VALUE}))?", regex.ASCII)
_NEXT_END_TAG = {name: regex.compile(rf"</{name}[\s/>]|\Z", regex.IGNORECASE) for name in RAW}
_NEXT_TAG = {name: regex.compile(rf"</?{name}[\s/>]|\Z", regex.IGNORECASE) for name in RAW}


def tokens(text: str) -> Iterator[tuple[regex.Match[str], str]]:
    """Each token, with the raw text that follows it if it starts an element such as <script>."""
    position = 0
    while token := _TOKEN.match(text, position):
        position = token.end()
        is_start_tag = token["end"] == ""
        if is_start_tag and token["name"].lower() in RAW:
            position = _end_of_raw_text(text, token)
        yield token, text[token.end() : position]


def _end_of_raw_text(text: str, start_tag: regex.Match[str]) -> int:
    name = start_tag["name"].lower()
    start = start_tag.end()
    if start_tag["close"] == ">":
        end_tag = _NEXT_END_TAG[name].search(text, start)
        return end_tag.start() if end_tag else start
    # <script/> is empty in XHTML, but not if an end tag follows.
    tag = _NEXT_TAG[name].search(text, start)
    return tag.start() if tag and tag[0].startswith("</") else start


class StartTag:
    """A start tag whose attributes can be changed, leaving the rest of it as it was."""

    def __init__(self, token: regex.Match[str]) -> None:
        self._token = token
        self.name = token["name"].lower()
        self.self_closing = token["close"] == "/>"
        self.attributes: dict[str, regex.Match[str]] = {}
        if token["attributes"]:
            for attribute in _ATTRIBUTE.finditer(token["attributes"]):
                self.attributes.setdefault(attribute["name"].lower(), attribute)  # the first of a name counts
        self.changes: dict[str, str] = {}  # new values, already escaped

    def quote_and_value(self, name: str) -> tuple[str, str]:
        """The quote around one of the tag's attributes (the one to add, if it has none) and its value."""
        value = self.attributes[name]["value"] or ""
        if value.startswith(('"', "'")):
            return value[0], value[1:-1]
        return '"', value

    def keyword(self, name: str) -> str | None:
        """An attribute's value, trimmed and in lower case, or None if the tag lacks it."""
        if name not in self.attributes:
            return None
        _, value = self.quote_and_value(name)
        return value.strip().lower()

    def source(self) -> str:
        """The tag with its changes. New attributes come first."""
        if not self.changes:
            return self._token[0]
        text = self._token["attributes"]
        for name, attribute in reversed(self.attributes.items()):  # from the right, so that positions stay true
            if name not in self.changes:
                continue
            has_value = attribute["value"] is not None
            before = text[: attribute.start("value")] if has_value else text[: attribute.end()] + "="
            quote, _ = self.quote_and_value(name)
            text = before + quote + self.changes[name] + quote + text[attribute.end() :]
        added = "".join(f' {name}="{value}"' for name, value in self.changes.items() if name not in self.attributes)
        return f"<{self._token['name']}{added}{text}{self._token['close']}"
