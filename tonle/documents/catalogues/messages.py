"""What the message files share: a message's arguments and tags, plural forms, and the previous translation."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from babel import Locale, UnknownLocaleError

from tonle.documents.document import Document
from tonle.documents.io.text_files import open_text
from tonle.documents.markup.html import BLOCKS, VOID, rewrite_html
from tonle.documents.markup.inline import ESCAPES, LETTER
from tonle.errors import BadRequest, Unreadable
from tonle.languages import base_code
from tonle.text.units.unit import Translate, Unit

MOST_WARNINGS = 50
COUNTS = range(202)  # enough to tell which plural forms stand for more than one count
_CONVERSION = r"[-+0#]{0,3}[0-9*]{0,3}(?:\.[0-9*]{1,2})?(?:hh?|ll?|z)?[A-Za-z@]"
UNNUMBERED = re.compile(rf"%%|(?<![0-9])%{_CONVERSION}|\{{(?::[^{{}}\s]{{1,20}})?\}}")
_LABELLED = re.compile(rf"%\(([0-9]+)\){_CONVERSION}")
_ARGUMENT = re.compile(rf"%(?:\(\w+\)|[0-9]+\$)?{_CONVERSION}|\{{[^{{}}]*\}}")
_MARKUP = re.compile(r"</\w[\w.:-]*>|<(?:br|hr|img|p|li)\b[^<>]*>|<\w+ ?/>", re.IGNORECASE)
_BARE_TAG = re.compile(r"(%?)<(/?)(\w[\w.:-]*)( ?/)?>(</\3>)?")
_STAND_IN = re.compile(r"</?\w+ tonle=([0-9]+)>")
_KEEP_SPACE, _KEEP_SPACE_END = "<pre translate=yes>", "</pre>"
_LAST_WORD = "tonlelastword"


def read(document: Document) -> str:
    with open_text(document) as file:
        return file.read()


def previous_of(document: Document) -> Document | None:
    name = f"The previous translation of {document.name}"
    path = document.previous
    return replace(document, path=path, name=name, previous=None) if path and path.stat().st_size else None


def is_foreign(document: Document, language: str | None) -> bool:
    """Whether a file declares a language, and it is not the target."""
    return base_code((language or "").partition("@")[0]) not in ("", base_code(document.target))


def check_language(previous: Document, language: str | None) -> None:
    if language and is_foreign(previous, language):
        raise Unreadable(
            f"{previous.name} is in {language[:20]}, not {previous.target}. "
            f"Give the {previous.target} file as `previous`, or leave it out."
        )


def locale_of(document: Document) -> Locale:
    try:
        return Locale.parse(base_code(document.target))
    except (UnknownLocaleError, ValueError):
        warn(document, f"The plural forms of {document.target} are not known, so those of English were used.")
        return Locale("en")


def warn(document: Document, warning: str) -> None:
    if len(document.warnings) <= MOST_WARNINGS and warning not in document.warnings:
        document.warnings.append(warning if len(document.warnings) < MOST_WARNINGS else "There are more warnings.")


def warn_of_order(document: Document, where: str) -> None:
    warn(document, f"{where} was left empty: its translation reorders unnumbered placeholders. Name or number them.")


def warn_if_left_open(document: Document, html: str, where: str) -> None:
    """A quote, comment or code element that is never closed hides all after it, as it would a word put at the end."""
    reached: list[bool] = []

    def look(unit: Unit, _: str) -> Unit:
        reached.append(any(isinstance(part, str) and _LAST_WORD in part for part in unit))
        return unit

    if not document.collecting:
        rewrite_html(f"{html} {_LAST_WORD}", look)
        if not any(reached):
            warn(document, f"{where} has a tag, quote or comment left open, so its end was not translated. Close it.")


def plural_source(singular: str, plural: str, counts: Iterable[int]) -> str:
    """What the form for these counts is translated from. "One file" will not do where the form is also for 21."""
    found = set(counts)
    shows_count = set(_ARGUMENT.findall(singular)) >= set(_ARGUMENT.findall(plural))
    return singular if found == {1} or (1 in found and len(found) < len(COUNTS) and shows_count) else plural


def keep_arguments(unit: Unit, change: Callable[[Unit], Unit], may_number: bool = False) -> Unit | None:
    """Change a unit in which arguments such as %s are known by their order. None if they would get wrong values."""
    arguments: list[str] = []

    def label(match: re.Match[str]) -> str:
        if match[0] == "%%":
            return match[0]
        arguments.append(match[0])
        return f"%({len(arguments)})s"

    def restore(match: re.Match[str]) -> str:
        argument = arguments[int(match[1]) - 1]
        return argument if order == expected else f"%{match[1]}${argument[1:]}"

    labelled = [UNNUMBERED.sub(label, part) if isinstance(part, str) else part for part in unit]
    if len(arguments) < 2 or any(isinstance(part, str) and _LABELLED.search(part) for part in unit):
        return change(unit)
    result = change(labelled)
    order = [int(number) for part in result if isinstance(part, str) for number in _LABELLED.findall(part)]
    expected = list(range(1, len(arguments) + 1))
    can_number = may_number and all(argument[0] == "%" and "*" not in argument for argument in arguments)
    if (sorted(order) if can_number else order) != expected:
        return None
    return [_LABELLED.sub(restore, part) if isinstance(part, str) else part for part in result]


def translate_message(document: Document, text: str, translate: Translate, where: str, may_number: bool = False) -> str:
    """The translation, or nothing and a warning. `may_number` says that the program understands %2$s."""

    def change(unit: Unit) -> Unit:
        if not _MARKUP.search(text):
            return translate(unit, where)
        try:
            return [_translate_markup(document, str(unit[0]), translate, where)]
        except BadRequest:
            raise Unreadable(f"{document.name}, {where}, nests its tags too deeply. Close those left open.") from None

    result = keep_arguments([text], change, may_number) if LETTER.search(text) else [text]
    if result is None:
        warn_of_order(document, where)
    return "".join(map(str, result or []))


def _translate_markup(document: Document, text: str, translate: Translate, where: str) -> str:
    """Tags that the program defines (<0>, <link>, <file>) have stand-ins that HTML reads in the way they are meant."""
    closed, tags = set(re.findall(r"</([\w.:-]+)>", text)), dict[str, str]()

    def stand_in(tag: re.Match[str]) -> str:
        percent, end, name, empty, ended = tag.groups()
        if percent and name not in closed:  # Ruby's %<name>s is an argument
            return tag[0].replace("<", "&#60;").replace(">", "&#62;")
        if name.lower() in ("br", "hr") or (name.lower() in BLOCKS and name != "button"):
            return tag[0]
        number = str(len(tags))
        if not end and (empty or ended or name not in closed):
            tags[number] = tag[0].removeprefix(percent)
            return f"{percent}<img tonle={number}>"
        if name[0].isdigit() or name in VOID or name == "button":
            tags[number] = f"<{end}{name}>"
            return f"{percent}<{end}x{name} tonle={number}>" + _BARE_TAG.sub(stand_in, ended or "")
        return tag[0]

    warn_if_left_open(document, html := _BARE_TAG.sub(stand_in, text), where)
    html = rewrite_html(_KEEP_SPACE + html + _KEEP_SPACE_END, lambda unit, _: translate(unit, where))
    html = html.removeprefix(_KEEP_SPACE).removesuffix(_KEEP_SPACE_END)
    # Many programs show a message's text as it is, so only what the source escapes is escaped.
    for escape, char in [("&#60;", "<"), ("&#62;", ">"), *((ESCAPES[char], char) for char in "<>&")]:
        if escape not in text:
            html = html.replace(escape, char)
    return _STAND_IN.sub(lambda match: tags.get(match[1], match[0]), html)
