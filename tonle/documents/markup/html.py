"""HTML, whole or in fragments, however broken. Tags are read much as a browser reads them."""

from collections.abc import Collection, Iterator
from html.entities import html5

import regex
from babel import Locale, UnknownLocaleError

from tonle.documents.markup.inline import Kind, Piece, has_letters, rewrite_unit
from tonle.documents.markup.outline import CODE, COMMENT, DOCTYPE, INSTRUCTION, Outline
from tonle.text.units.unit import Translate


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


HEADINGS = names("h1 h2 h3 h4 h5 h6")
ENDS_PARAGRAPH = HEADINGS | names(
    "address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption figure footer form "
    "header hgroup hr li listing main menu nav ol p pre search section summary table ul xmp"
)
BLOCKS = ENDS_PARAGRAPH | names(
    "audio body button canvas caption colgroup datalist frameset head html legend noscript object optgroup option "
    "select tbody td template tfoot th thead title tr video"
)
RAW = names("iframe noembed noframes script style textarea title xmp")  # what they hold is not markup
VERBATIM = CODE | (RAW - {"title"}) | names("kbd listing math samp svg tt var")
VOID: dict[str, Kind] = {"br": "break", "hr": "edge", "img": "object", "input": "object", "embed": "object"}
VOID |= dict.fromkeys(names("area base basefont col frame link meta param source track wbr"), "anchor")

# Start tags, the open elements that they end, and the elements that shield those.
CELLS = "td th caption colgroup"
IMPLIED_ENDS = {
    start: (names(ended), names(shields))
    for starts, ended, shields in [
        ("li", "li", "ul ol menu dir table template"),
        ("dt dd", "dt dd", "dl table template"),
        ("td th", CELLS, "table template"),
        ("tr", f"tr {CELLS}", "table template"),
        ("thead tbody tfoot colgroup", f"thead tbody tfoot tr {CELLS}", "table template"),
        ("option", "option", ""),
        ("optgroup", "option optgroup", ""),
        ("rb rt rp", "rb rt rp", "ruby"),
        ("a", "a", "table template object svg"),
        ("body", "head", ""),
    ]
    for start in starts.split()
}
PARAGRAPH_SHIELDS = names("button object table template svg")

VALUE = r"""(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+)"""
TOKEN = regex.compile(
    r"(?P<text>(?:[^<]++|<(?![a-zA-Z!?]|/[a-zA-Z]))++)"
    rf"|<(?P<end>/?)(?P<name>[a-zA-Z][^\s/>]*+)(?P<attributes>(?:[^>=/]++|/(?!>)|=\s*+{VALUE})*+)(?P<close>/?>|\Z)"
    rf"|(?P<doctype>{DOCTYPE})|{COMMENT}|{INSTRUCTION}|<!\[CDATA\[.*?(?:\]\]>|\Z)|<[^>]*+>?",
    regex.DOTALL | regex.ASCII,
)
ATTRIBUTE = regex.compile(rf"([^\s/=>]++)(?:\s*+=\s*+({VALUE}))?", regex.ASCII)
RAW_ENDS = {name: regex.compile(rf"</{name}[\s/>]|\Z", regex.IGNORECASE) for name in RAW}
RAW_TAGS = {name: regex.compile(rf"<(/?){name}[\s/>]|\Z", regex.IGNORECASE) for name in RAW}
CHARSET = regex.compile(r"""(?i)(\b(?:charset|encoding)\s*+=\s*+["']?)([\w.:-]++)""")


class StartTag:
    """A start tag whose attributes can be changed, leaving the rest of it as it was."""

    def __init__(self, token: regex.Match[str]) -> None:
        self.token, self.name = token, token["name"].lower()
        found = list(ATTRIBUTE.finditer(token["attributes"])) if token["attributes"] else []
        self.attributes = {match[1].lower(): match for match in reversed(found)}  # the first of a name counts
        self.changes: dict[str, str] = {}

    def quoted(self, name: str) -> tuple[str, str]:
        """An attribute's quote (the one to add, if it has none) and its value."""
        value = (self.attributes[name][2] or "") if name in self.attributes else ""
        return (value[0], value[1:-1]) if value.startswith(('"', "'")) else ('"', value)

    def keyword(self, name: str) -> str | None:
        return self.quoted(name)[1].strip().lower() if name in self.attributes else None

    def source(self) -> str:
        if not self.changes:
            return self.token[0]
        text = self.token["attributes"]
        for name in sorted(self.changes.keys() & self.attributes.keys(), key=lambda n: -self.attributes[n].start()):
            match, quote = self.attributes[name], self.quoted(name)[0]
            head = text[: match.start(2)] if match[2] is not None else text[: match.end()] + "="
            text = head + quote + self.changes[name] + quote + text[match.end() :]
        added = "".join(f' {name}="{value}"' for name, value in self.changes.items() if name not in self.attributes)
        return f"<{self.token['name']}{added}{text}{self.token['close']}"

    def translate(self, translate: Translate, line: int) -> None:
        wanted = ["alt", "title", "placeholder", "aria-label"]
        if self.name == "input" and self.keyword("type") in ("button", "submit", "reset"):
            wanted.append("value")
        if self.name == "meta" and self.keyword("name") == "description":
            wanted.append("content")
        for name in filter(self.attributes.__contains__, wanted):
            quote, value = self.quoted(name)
            if has_letters(value):
                rewritten = rewrite_unit([Piece("text", value, line)], translate, html5, quote)
                if rewritten != value:
                    self.changes[name] = rewritten

    def set_language(self, language: str) -> None:
        self.changes |= dict.fromkeys(["lang", *({"xml:lang"} & self.attributes.keys())], language.replace("_", "-"))
        try:
            direction = Locale.parse(language.replace("-", "_")).text_direction
        except (UnknownLocaleError, ValueError):
            return
        if direction == "rtl" or self.keyword("dir") == "rtl":
            self.changes["dir"] = direction


def tokens(text: str) -> Iterator[tuple[regex.Match[str], str]]:
    """Each token, with the raw text that follows it if it starts an element such as <script>."""
    position = 0
    while token := TOKEN.match(text, position):
        position = token.end()
        if token["end"] == "" and (name := token["name"].lower()) in RAW:
            # <script/> is empty in XHTML, but not if an end tag follows.
            end = (RAW_TAGS if token["close"] == "/>" else RAW_ENDS)[name].search(text, position)
            if end and (token["close"] == ">" or end[0].startswith("</")):
                position = end.start()
        yield token, text[token.end() : position]


def rewrite_html(
    text: str,
    translate: Translate,
    language: str | None = None,
    *,
    ignore: Collection[str] = (),
    splitting: Collection[str] = (),
    non_splitting: Collection[str] = (),
) -> str:
    """`language` is declared on the <html> element. The other options are those of `rewrite_xml`."""
    outline = Outline(*([name.lower() for name in option] for option in (ignore, splitting, non_splitting)))
    for token, raw in tokens(text):
        source = token[0]
        if token["text"] or (token["close"] == "" and "=" not in source):  # "a<b" with no ">" after it is no tag
            outline.add("text", source)
        elif token["close"] == "" or token["doctype"]:
            outline.add("edge", source)
        elif token["end"]:
            read_end_tag(outline, token["name"].lower(), source)
        elif token["name"]:
            read_start_tag(outline, StartTag(token), raw, translate, language)
        else:
            outline.add("object" if source.startswith(("<?php", "<?=")) else "anchor", source)
        outline.line += source.count("\n") + raw.count("\n")
    return outline.rewrite(translate, html5)


def read_start_tag(outline: Outline, tag: StartTag, raw: str, translate: Translate, language: str | None) -> None:
    name = tag.name
    if name in IMPLIED_ENDS:
        end_implied(outline, *IMPLIED_ENDS[name])
    if name in ENDS_PARAGRAPH:
        end_implied(outline, ["p"], PARAGRAPH_SHIELDS)
    wish = "no" if "notranslate" in (tag.keyword("class") or "").split() else tag.keyword("translate")
    if tag.attributes and outline.element(name, wish, code=False).translated:
        tag.translate(translate, outline.line)
    if name == "html" and language:
        tag.set_language(language)
    element = outline.element(name, wish, code=name in VERBATIM, block=name in BLOCKS)
    if name in RAW and name != "title":
        element.translated = False
    if name in ("script", "style") or (name == "sup" and element.translated):
        element.whole = "anchor"
    if name in VOID or (tag.token["close"] == "/>" and not raw):
        kind = VOID.get(name, "anchor" if element.translated else element.whole)
        outline.add("edge" if element.flow == "block" else "break" if kind == "edge" else kind, tag.source())
    else:
        outline.open(element, tag.source())
        if raw:
            outline.add("text", raw)


def innermost(outline: Outline, among: Collection[str]) -> int:
    """The depth of the innermost open element with one of these names, or 0."""
    return max([depths[-1] for name in among if (depths := outline.depths.get(name))], default=0)


def end_implied(outline: Outline, ended: Collection[str], shields: Collection[str]) -> None:
    while (depth := innermost(outline, ended)) and depth > innermost(outline, shields):
        outline.close_to(depth)


def read_end_tag(outline: Outline, name: str, source: str) -> None:
    depth = innermost(outline, HEADINGS if name in HEADINGS else [name])
    if not depth:
        outline.add("edge" if name in BLOCKS else "break" if name == "br" else "anchor", source)
    elif depth < len(outline.stack) - 1 and name not in BLOCKS and innermost(outline, BLOCKS) > depth:
        outline.stack[depth].ended = True  # as in <b><p>one</b> two</p>, where the paragraph goes on
        outline.add("edge", source)
    else:
        outline.close_to(depth + 1)
        outline.close(source)
        while outline.stack[-1].ended:
            outline.close(None)


def declare_utf8(text: str) -> str:
    """Make a whole file say that it is UTF-8, if it says otherwise or needs to."""
    parts = ["\ufeff" if text.startswith("\ufeff") else ""]
    place, declared, xhtml, in_prologue = 1, False, False, True
    for token, raw in tokens(text.removeprefix(parts[0])):
        source, name = token[0], (token["name"] or "").lower() if not token["end"] else "/"
        tag = StartTag(token) if name in ("meta", "html") and token["close"] else None
        is_xml = source.startswith("<?xml ")
        xhtml |= is_xml or bool(tag and "xmlns" in tag.attributes)
        if tag and name == "meta" and "charset" in tag.attributes:
            declared = True
            if tag.keyword("charset") != "utf-8":
                tag.changes["charset"] = "utf-8"
            source = tag.source()
        elif is_xml or (tag and tag.keyword("http-equiv") == "content-type"):
            source, count = CHARSET.subn(lambda old: old[0] if old[2].lower() == "utf-8" else old[1] + "utf-8", source)
            declared |= count > 0
        parts.append(source + raw)
        if in_prologue and (is_xml or token["doctype"] or name in ("html", "head")):
            place = len(parts)
        elif name:
            in_prologue = False
    if not declared and not text.isascii():
        parts.insert(place, '<meta charset="utf-8"/>' if xhtml else '<meta charset="utf-8">')
    return "".join(parts)
