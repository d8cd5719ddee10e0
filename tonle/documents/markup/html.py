"""HTML, as a whole page or a part of one: what each element is to the sentence around it."""

from collections.abc import Collection
from html.entities import html5

from babel import Locale, UnknownLocaleError

from tonle.documents.markup.html_tokens import RAW, StartTag, tokens
from tonle.documents.markup.inline import Fragment, FragmentKind, rewrite_unit, shows_letters
from tonle.documents.markup.legacy_fonts import LegacyFonts
from tonle.documents.markup.outline import OpenElement, Outline
from tonle.tasks import interruptible
from tonle.text.markup.html_names import BLOCKS, CODE, ENDS_PARAGRAPH, HEADINGS, LIKE_CODE
from tonle.text.markup.html_names import names as names
from tonle.text.units.unit import Translate

VERBATIM = CODE | LIKE_CODE | (RAW - {"title"})  # not translated, unless they ask

# The elements that have no end tag, and what each is inside a unit.
VOID: dict[str, FragmentKind] = {"br": "break", "hr": "break", "img": "object", "input": "object", "embed": "object"}
VOID |= dict.fromkeys(names("area base basefont col frame link meta param source track wbr"), "anchor")

# Start tags, the open elements that they end, and the elements that limit their scope.
# So <li> ends an open <li>, but not one outside the innermost <ul>.
_CELLS = "td th caption colgroup"
_IMPLIED_ENDS = {
    start: (names(ended), names(scope))
    for starts, ended, scope in [
        ("li", "li", "ul ol menu dir table template"),
        ("dt dd", "dt dd", "dl table template"),
        ("td th", _CELLS, "table template"),
        ("tr", f"tr {_CELLS}", "table template"),
        ("thead tbody tfoot colgroup", f"thead tbody tfoot tr {_CELLS}", "table template"),
        ("option", "option", ""),
        ("optgroup", "option optgroup", ""),
        ("rb rt rp", "rb rt rp", "ruby"),
        ("a", "a", "table template object svg"),
        ("body", "head", ""),
    ]
    for start in starts.split()
}
_PARAGRAPH_SCOPE = names("button object table template svg")
_ARIA_TEXTS = ("aria-label", "aria-description", "aria-placeholder", "aria-roledescription", "aria-valuetext")
_PROSE_METADATA = names("description og:title og:description twitter:title twitter:description")


def rewrite_html(
    text: str,
    translate: Translate,
    language: str | None = None,
    *,
    ignore: Collection[str] = (),
    splitting: Collection[str] = (),
    non_splitting: Collection[str] = (),
    legacy_fonts: LegacyFonts | None = None,
) -> str:
    """Translate HTML's text, and the attributes that a reader sees.

    `language` is declared on the <html> element, and text in `legacy_fonts` stays. The other options are those of
    `rewrite_xml`.
    """
    outline = Outline(_lower(ignore), _lower(splitting), _lower(non_splitting))
    for token, raw_text in interruptible(tokens(text)):
        source = token[0]
        if token["text"]:
            is_kept = legacy_fonts and legacy_fonts.keeps(source, outline.stack[-1])
            outline.add("object" if is_kept else "text", source)
        elif token["close"] == "":  # with no ">" after it, "a<b" is text, and "<a href=" is a tag that was cut short
            outline.add("boundary" if "=" in source else "text", source)
        elif token["doctype"]:
            outline.add("boundary", source)
        elif token["end"]:
            _read_end_tag(outline, token["name"].lower(), source)
        elif token["name"]:
            tag = StartTag(token)
            element = _read_start_tag(outline, tag, raw_text, translate, language)
            if legacy_fonts and element is outline.stack[-1]:
                legacy_fonts.give_font(element, tag, outline.stack[:-1])
        elif source.startswith(("<?php", "<?=")):  # which may print a word
            outline.add("object", source)
        else:
            outline.add("anchor", source)
        outline.line += source.count("\n") + raw_text.count("\n")
    return outline.rewrite(translate, html5)


def _lower(element_names: Collection[str]) -> list[str]:
    return [name.lower() for name in element_names]


def _is_hashtag_or_mention(link_classes: list[str]) -> bool:
    """Whether a link is one that Mastodon or Discourse made. Its sign and its name are in separate elements."""
    is_hashtag = "hashtag" in link_classes or "hashtag-cooked" in link_classes
    return is_hashtag or ("mention" in link_classes and "u-url" in link_classes)


def _read_start_tag(
    outline: Outline, tag: StartTag, raw_text: str, translate: Translate, language: str | None
) -> OpenElement:
    name = tag.name
    if name in _IMPLIED_ENDS:
        _close_implied(outline, *_IMPLIED_ENDS[name])
    if name in ENDS_PARAGRAPH:
        _close_implied(outline, ["p"], _PARAGRAPH_SCOPE)

    classes = (tag.keyword("class") or "").split()
    translate_attribute = "no" if "notranslate" in classes else tag.keyword("translate")
    if name == "a" and classes and not translate_attribute and _is_hashtag_or_mention(classes):
        translate_attribute = "no"
    # The title of <code> is prose, though its content is not.
    if tag.attributes and outline.new_element(name, translate_attribute, code=False).translated:
        _translate_attributes(tag, translate, outline.line)
    if name == "html" and language:
        _declare_language(tag, language)

    element = outline.new_element(name, translate_attribute, code=name in VERBATIM, block=name in BLOCKS)
    if name in RAW and name != "title":
        element.translated = False
    if name in ("script", "style") or (name == "sup" and element.translated):
        element.collapses_to = "anchor"
    if name in VOID or (tag.self_closing and not raw_text):
        outline.add(_kind_of_empty(element), tag.source())
    else:
        outline.open(element, tag.source())
        if raw_text:
            outline.add("text", raw_text)
    return element


def _kind_of_empty(element: OpenElement) -> FragmentKind:
    """What an element that is a single tag, such as <br> or <span/>, is to the sentence around it."""
    if element.flow == "block":
        return "boundary"
    if element.name in VOID:
        return VOID[element.name]
    return "anchor" if element.translated else element.collapses_to


def _translate_attributes(tag: StartTag, translate: Translate, line: int) -> None:
    prose_attributes = ["alt", "title", "placeholder", *_ARIA_TEXTS]
    if tag.name == "input" and tag.keyword("type") in ("button", "submit", "reset"):
        prose_attributes.append("value")
    if tag.name in ("option", "optgroup", "track"):
        prose_attributes.append("label")
    if tag.name == "meta" and (tag.keyword("name") or tag.keyword("property")) in _PROSE_METADATA:
        prose_attributes.append("content")
    for name in prose_attributes:
        if name not in tag.attributes:
            continue
        quote, value = tag.quote_and_value(name)
        if shows_letters(value):
            rewritten = rewrite_unit([Fragment("text", value, line)], translate, html5, quote)
            if rewritten != value:
                tag.changes[name] = rewritten


def _declare_language(tag: StartTag, language: str) -> None:
    """Set `lang`, and also `dir` if the translation or the source runs from right to left."""
    tag.changes["lang"] = language.replace("_", "-")
    if "xml:lang" in tag.attributes:
        tag.changes["xml:lang"] = tag.changes["lang"]
    try:
        direction = Locale.parse(language.replace("-", "_")).text_direction
    except (UnknownLocaleError, ValueError):
        return
    if direction == "rtl" or tag.keyword("dir") == "rtl":
        tag.changes["dir"] = direction


def _close_implied(outline: Outline, ended: Collection[str], scope: Collection[str]) -> None:
    """Close the open elements named in `ended` that lie inside the innermost of those named in `scope`."""
    depth = outline.innermost(ended)
    while depth and depth > outline.innermost(scope):
        outline.close_to(depth)
        depth = outline.innermost(ended)


def _read_end_tag(outline: Outline, name: str, source: str) -> None:
    depth = outline.innermost(HEADINGS if name in HEADINGS else [name])  # any heading's end tag ends any other
    has_open_children = depth < len(outline.stack) - 1
    if not depth:
        outline.add(_kind_of_stray_end_tag(name), source)
    elif has_open_children and name not in BLOCKS and outline.innermost(BLOCKS) > depth:
        outline.stack[depth].ended_early = True  # as in <b><p>one</b> two</p>, where the paragraph goes on
        outline.add("boundary", source)
    else:
        outline.close_to(depth + 1)
        outline.close(source)
        while outline.stack[-1].ended_early:
            outline.close(None)


def _kind_of_stray_end_tag(name: str) -> FragmentKind:
    if name in BLOCKS:
        return "boundary"
    return "break" if name == "br" else "anchor"  # browsers read </br> as <br>
