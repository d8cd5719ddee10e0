"""gettext catalogues and templates. A model's translations are fuzzy, and all else stays as it was written."""

import gettext
import re
from typing import BinaryIO

from babel.messages.plurals import get_plural

from tonle.documents.catalogues import messages
from tonle.documents.catalogues.accelerators import ALL_MARKS
from tonle.documents.catalogues.arguments import GETTEXT_PRINTF
from tonle.documents.catalogues.po_entries import PoEntry, parse
from tonle.documents.document import Document
from tonle.text.units.unit import Translate

_HEADER_KEY = (None, "")  # no msgctxt, and an empty msgid
# As in: nplurals=2; plural=(n != 1);
_PLURAL_RULE = re.compile(r"nplurals\s*=\s*(?P<forms>[1-9])\s*;\s*plural\s*=(?P<expression>[^;]+)")
# Neither an extracted comment (#.), a reference (#:), flags (#,) nor obsolete (#~). An earlier msgid (#|) counts.
_TRANSLATOR_COMMENT = re.compile(r"#(?![.:,~])")

# The flags of formats that understand %2$s, and of all those in which a percent sign must be doubled.
_NUMBERING_FLAGS = {
    f"{language}-format" for language in ("c", "objc", "php", "perl", "awk", "tcl", "java-printf", "ruby")
}
_PRINTF_FLAGS = _NUMBERING_FLAGS | {"python-format", "javascript-format", "lua-format"}

# What `msgfmt --check` wants of a header: each field with how a template's value starts, and a value to put instead.
_REQUIRED_FIELDS = {
    "Project-Id-Version": ("PACKAGE", "unknown"),
    "PO-Revision-Date": ("YEAR", "1970-01-01 00:00+0000"),
    "Last-Translator": ("FULL NAME", "Automatically generated"),
    "Language-Team": ("LANGUAGE", "none"),
}
_FIELDS_OF_ONE_LANGUAGE = ("Last-Translator", "Language-Team", "Language")


class _Catalogue:
    def __init__(self, document: Document) -> None:
        text = messages.read(document)
        self.newline = "\r\n" if "\r\n" in text else "\n"
        *entries, self.closing_comments = parse(text, document.name)
        headers = (entry for entry in entries if entry.key == _HEADER_KEY and not entry.obsolete)
        self.header = next(headers, PoEntry())
        self.entries = [entry for entry in entries if entry is not self.header]
        self.fields = header_fields(self.header)
        self.language = self.fields.get("Language", "")

    def plural_rule(self) -> str | None:
        """Its own rule, if it has translations that are numbered by it."""
        used = any("msgid_plural" in entry.texts and entry.translated and not entry.obsolete for entry in self.entries)
        rule = self.fields.get("Plural-Forms", "")
        return rule if used and counts_of_forms(rule) else None


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    catalogue = _Catalogue(document)
    is_foreign = messages.is_foreign(document, catalogue.language)
    previous = _previous_catalogue(document)
    if not catalogue.language and any(entry.translated for entry in catalogue.entries):
        document.warn(f"{document.name} declares no language, so its translations were kept.")

    # The catalogues whose translations are kept. The first has the first say in the header.
    kept = [previous] if previous else []
    if not is_foreign:
        kept.append(catalogue)
    rule = _plural_rule(document, kept)
    counts_by_form = counts_of_forms(rule)

    old_entries = {entry.key: entry for entry in previous.entries} if previous else {}
    for entry in catalogue.entries:
        if is_foreign and entry.obsolete:
            entry.set_fuzzy(True)
        elif is_foreign:
            entry.clear_translations()
        if old := old_entries.pop(entry.key, None):
            _inherit(entry, old)
        if not entry.obsolete:
            _translate_entry(document, entry, counts_by_form, translate)
    unused = [entry for entry in old_entries.values() if entry.translated]
    for entry in unused:
        _make_obsolete(entry)

    with_header = next((candidate for candidate in kept if candidate.fields), catalogue)
    header = _updated_header(document, with_header, rule)
    _write([header, *catalogue.entries, *unused, catalogue.closing_comments], catalogue.newline, out)


def _previous_catalogue(document: Document) -> _Catalogue | None:
    previous = messages.previous_of(document)
    if not previous:
        return None
    catalogue = _Catalogue(previous)
    messages.check_language(previous, catalogue.language)
    return catalogue


def _write(entries: list[PoEntry], newline: str, out: BinaryIO) -> None:
    blocks = ("\n".join(entry.written()).strip("\n") for entry in entries)
    text = "\n\n".join(block for block in blocks if block) + "\n"
    out.write(text.replace("\n", newline).encode())


def _plural_rule(document: Document, kept: list[_Catalogue]) -> str:
    """The rule that the kept translations are numbered by, or else the target's usual one."""
    for catalogue in kept:
        if rule := catalogue.plural_rule():
            return rule
    return str(get_plural(messages.locale_of(document)))


def counts_of_forms(rule: str) -> list[list[int]]:
    """Which counts each plural form is for. Empty if the rule is not valid."""
    match = _PLURAL_RULE.match(rule)
    if not match:
        return []
    try:
        choose_form = gettext.c2py(match["expression"].strip())
        form_of = {count: choose_form(count) for count in messages.COUNTS}
    except (ValueError, ArithmeticError):
        return []
    forms = range(int(match["forms"]))
    return [[count for count in messages.COUNTS if form_of[count] == form] for form in forms]


def header_fields(header: PoEntry) -> dict[str, str]:
    fields = {}
    for line in header.texts.get("msgstr", "").split("\n"):
        name, _, value = line.partition(":")
        if name.strip():
            fields[name.strip()] = value.strip()
    return fields


def _updated_header(document: Document, catalogue: _Catalogue, rule: str) -> PoEntry:
    """The catalogue's header, made valid for the translation."""
    fields = dict(catalogue.fields)
    if messages.is_foreign(document, catalogue.language):
        fields |= dict.fromkeys(_FIELDS_OF_ONE_LANGUAGE, "")
    for name, (placeholder, default) in _REQUIRED_FIELDS.items():
        if not fields.get(name) or fields[name].startswith(placeholder):
            fields[name] = default
    fields |= {
        "Language": fields.get("Language") or document.target.replace("-", "_"),
        "MIME-Version": "1.0",
        "Content-Type": "text/plain; charset=UTF-8",
        "Content-Transfer-Encoding": "8bit",
        "Plural-Forms": rule,
    }
    header = catalogue.header
    header.set("msgid", "")
    header.set("msgstr", "".join(f"{name}: {value}\n" for name, value in fields.items()))
    header.set_fuzzy(False)
    return header


def _make_obsolete(entry: PoEntry) -> None:
    entry.obsolete = True
    entry.comments = [re.sub(r"^#\|", "#~|", line) for line in entry.comments]


def _inherit(entry: PoEntry, old: PoEntry) -> None:
    """Give an entry the translation and the translator's comments that it has in the previous catalogue."""
    notes = [line for line in old.comments if _TRANSLATOR_COMMENT.match(line)]
    if old.translated:
        plural_changed = old.texts.get("msgid_plural") != entry.texts.get("msgid_plural")
        own_is_better = entry.translated and "fuzzy" in old.flags and "fuzzy" not in entry.flags
        if plural_changed:
            # It is kept in comments. It cannot stay as an obsolete entry, since no two may have one msgid.
            notes += [f"# {line}" for lines in old.lines.values() for line in lines]
        elif not own_is_better:
            _copy_translations(entry, old)
    known = set(entry.comments)
    new_notes = [line for line in notes if line not in known]
    own_comments = [line for line in entry.comments if line]
    entry.comments = sorted(new_notes + own_comments, key=lambda line: line.startswith("#|"))  # earlier msgids last


def _copy_translations(entry: PoEntry, old: PoEntry) -> None:
    entry.clear_translations()
    for form in old.forms:
        entry.lines[form] = old.lines[form]
        entry.texts[form] = old.texts[form]
    entry.set_fuzzy("fuzzy" in old.flags)


def _sources_by_form(entry: PoEntry, counts_by_form: list[list[int]]) -> dict[str, str]:
    """The text that each of the entry's forms is translated from."""
    singular = entry.texts["msgid"]
    plural = entry.texts.get("msgid_plural")
    if plural is None:
        return {"msgstr": singular}
    return {
        f"msgstr[{index}]": messages.plural_source(singular, plural, counts)
        for index, counts in enumerate(counts_by_form)
    }


def _translate_entry(document: Document, entry: PoEntry, counts_by_form: list[list[int]], translate: Translate) -> None:
    """Translate the forms that have no translation, and mark the entry for review if a model took part."""
    flags = set(entry.flags)
    may_number = bool(flags & _NUMBERING_FLAGS)
    is_printf = bool(flags & _PRINTF_FLAGS)
    if not entry.translated:
        entry.clear_translations()  # a template's empty forms may not be the target's
    for form, source in _sources_by_form(entry, counts_by_form).items():
        if entry.texts.get(form):
            continue
        formatter = GETTEXT_PRINTF if is_printf and GETTEXT_PRINTF.accepts(source) else None
        syntax = messages.Syntax(formatter, may_number, ALL_MARKS)
        text = messages.translate_or_empty(document, source, translate, f"line {entry.line}", syntax)
        entry.set(form, text)
        is_by_people = document.confidences.take_by_people()
        if text and not is_by_people:
            entry.set_fuzzy(True)
