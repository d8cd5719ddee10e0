"""gettext catalogues and templates. New translations are fuzzy, and all else stays as it was written."""

import gettext
import re
from typing import BinaryIO

from babel.messages.plurals import get_plural

from tonle.documents.catalogues import messages
from tonle.documents.catalogues.po_entries import Entry, parse
from tonle.documents.document import Document
from tonle.errors import Unreadable
from tonle.text.units.unit import Translate

_HEADER = (None, "")
_READABLE = re.compile(r"(?i)utf-?(?:8|16)|charset|(?:us-)?ascii|iso-?8859-1|latin-?1|(?:cp|windows-)1252")
_NUMBERING = {f"{language}-format" for language in ("c", "objc", "php", "perl", "awk", "tcl", "java-printf", "ruby")}
_PRINTF = _NUMBERING | {"python-format", "javascript-format", "lua-format"}
_BARE_PERCENT = re.compile(r"%%|%(?![A-Za-z0-9(#*@<{'+-]|\.[0-9*])")
_TRANSLATOR_COMMENT = re.compile(r"#(?![.:,~])")  # or the earlier msgid that a fuzzy translation is of
# What `msgfmt --check` wants of a header, for one that is missing or still a template's.
_FIELDS = {
    "Project-Id-Version": ("PACKAGE", "unknown"),
    "PO-Revision-Date": ("YEAR", "1970-01-01 00:00+0000"),
    "Last-Translator": ("FULL NAME", "Automatically generated"),
    "Language-Team": ("LANGUAGE", "none"),
}


class _Catalogue:
    def __init__(self, document: Document) -> None:
        text = messages.read(document)
        self.newline = "\r\n" if "\r\n" in text else "\n"
        *self.entries, self.end = parse(text, document.name)
        self.header = next((each for each in self.entries if each.key == _HEADER and not each.obsolete), Entry())
        self.entries = [entry for entry in self.entries if entry is not self.header]
        lines = [line.partition(":") for line in self.header.texts.get("msgstr", "").split("\n")]
        self.fields = {name.strip(): value.strip() for name, _, value in lines if name.strip()}
        self.language = self.fields.get("Language", "")
        charset = self.fields.get("Content-Type", "").partition("charset=")[2]
        if charset and not _READABLE.fullmatch(charset) and not text.isascii():
            raise Unreadable(f"{document.name} is in {charset[:20]}. Convert it with `msgconv --to-code=UTF-8`.")

    def plural_rule(self) -> str | None:
        """Its own rule, if it has translations that are numbered by it."""
        used = any("msgid_plural" in entry.texts and entry.translated and not entry.obsolete for entry in self.entries)
        rule = self.fields.get("Plural-Forms", "")
        return rule if used and _counts_by_form(rule) else None


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    catalogue = _Catalogue(document)
    foreign = messages.is_foreign(document, catalogue.language)
    kept = [] if foreign else [catalogue]
    earlier: dict[tuple[str | None, str | None], Entry] = {}
    if previous := messages.previous_of(document):
        kept.insert(0, _Catalogue(previous))
        messages.check_language(previous, kept[0].language)
        earlier = {entry.key: entry for entry in kept[0].entries}
    if not catalogue.language and any(entry.translated for entry in catalogue.entries):
        messages.warn(document, f"{document.name} declares no language, so its translations were kept.")
    rule = next(filter(None, map(_Catalogue.plural_rule, kept)), None) or str(get_plural(messages.locale_of(document)))
    counts = _counts_by_form(rule)
    for entry in catalogue.entries:
        if foreign and entry.obsolete:
            entry.set_fuzzy(True)
        elif foreign:
            _clear(entry)
        if old := earlier.pop(entry.key, None):
            _inherit(entry, old)
        if not entry.obsolete:
            _fill(document, entry, counts, translate)
    left = [entry for entry in earlier.values() if entry.translated]
    for entry in left:
        entry.obsolete, entry.comments = True, [re.sub(r"^#\|", "#~|", line) for line in entry.comments]
    header = _header(document, next((each for each in kept if each.fields), catalogue), rule)
    blocks = ("\n".join(entry.written()).strip("\n") for entry in [header, *catalogue.entries, *left, catalogue.end])
    out.write(("\n\n".join(filter(None, blocks)) + "\n").replace("\n", catalogue.newline).encode())


def _counts_by_form(rule: str) -> list[list[int]]:
    """Which counts each plural form is for. Empty if the rule is not valid."""
    if not (match := re.match(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)", rule)):
        return []
    try:
        forms = list(map(gettext.c2py(match[2].strip()), messages.COUNTS))
    except (ValueError, ArithmeticError):
        return []
    return [[count for count in messages.COUNTS if forms[count] == form] for form in range(int(match[1]))]


def _header(document: Document, catalogue: _Catalogue, rule: str) -> Entry:
    header, fields = catalogue.header, catalogue.fields
    if messages.is_foreign(document, catalogue.language):
        fields |= {name: _FIELDS[name][1] for name in ("Last-Translator", "Language-Team")} | {"Language": ""}
    for name, (placeholder, default) in _FIELDS.items():
        if not fields.get(name) or fields[name].startswith(placeholder):
            fields[name] = default
    fields |= {
        "Language": fields.get("Language") or document.target.replace("-", "_"),
        "MIME-Version": "1.0",
        "Content-Type": "text/plain; charset=UTF-8",
        "Content-Transfer-Encoding": "8bit",
        "Plural-Forms": rule,
    }
    header.set("msgid", "")
    header.set("msgstr", "".join(f"{name}: {value}\n" for name, value in fields.items()))
    header.set_fuzzy(False)
    return header


def _clear(entry: Entry) -> None:
    for form in entry.forms:
        del entry.lines[form], entry.texts[form]


def _inherit(entry: Entry, old: Entry) -> None:
    notes = [line for line in old.comments if _TRANSLATOR_COMMENT.match(line)]
    if old.translated and old.texts.get("msgid_plural") != entry.texts.get("msgid_plural"):
        # It cannot stay as an obsolete entry, since no two may have one msgid.
        notes += [f"# {line}" for lines in old.lines.values() for line in lines]
    elif old.translated and not (entry.translated and "fuzzy" in set(old.flags) - set(entry.flags)):
        _clear(entry)
        for form in old.forms:
            entry.lines[form], entry.texts[form] = old.lines[form], old.texts[form]
        entry.set_fuzzy("fuzzy" in old.flags)
    known = set(entry.comments)
    comments = [*(line for line in notes if line not in known), *filter(None, entry.comments)]
    entry.comments = sorted(comments, key=lambda line: line.startswith("#|"))


def _fill(document: Document, entry: Entry, counts: list[list[int]], translate: Translate) -> None:
    singular, plural, flags = entry.texts["msgid"], entry.texts.get("msgid_plural"), set(entry.flags)
    sources = {"msgstr": singular}
    if plural is not None:
        sources = {f"msgstr[{i}]": messages.plural_source(singular, plural, each) for i, each in enumerate(counts)}
    if not entry.translated:
        _clear(entry)
    for form in [form for form in sources if not entry.texts.get(form)]:
        source = sources[form]
        text = messages.translate_message(document, source, translate, f"line {entry.line}", bool(flags & _NUMBERING))
        if flags & _PRINTF and _BARE_PERCENT.sub("%%", source) == source:  # "percent" may have become "%"
            text = _BARE_PERCENT.sub("%%", text)
        entry.set(form, text)
        if text:
            entry.set_fuzzy(True)
