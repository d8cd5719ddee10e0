"""Apple's .stringsdict files: property lists of messages that vary with a count, a width or a device."""

import re
from itertools import pairwise

from tonle.documents.catalogues.arguments import PRINTF
from tonle.documents.catalogues.keyed.plurals import CATEGORIES
from tonle.documents.catalogues.keyed.tree import Node
from tonle.documents.catalogues.keyed.xml.catalogue import XmlCatalogue
from tonle.documents.catalogues.keyed.xml.content import Content, plain_text
from tonle.documents.catalogues.keyed.xml.tree import Element, Entry, container_entry, fixed_entry, text_entry
from tonle.documents.catalogues.messages import Syntax, translate_or_leave
from tonle.documents.document import Document
from tonle.errors import Unreadable
from tonle.text.scripts import has_letters
from tonle.text.units.unit import Translate, text_of

_BINARY = b"bplist"  # how a binary property list starts
_FORMAT_KEY = "NSStringLocalizedFormatKey"
_RULE_KEY = "NSStringFormatSpecTypeKey"  # which a variable has
_VARIANT_KEYS = ("NSStringVariableWidthRuleType", "NSStringDeviceSpecificRuleType")
_OTHER = re.compile(r"(?<=>)other(?=</key)")


class Catalogue(XmlCatalogue):
    root_name = "plist"
    kind = "a property list"

    def __init__(self, document: Document) -> None:
        with document.path.open("rb") as file:
            if file.read(len(_BINARY)) == _BINARY:
                raise Unreadable(
                    f"{document.name} is a binary property list, as in a built app. "
                    "Send the project's own file, or convert this one with `plutil -convert xml1`."
                )
        super().__init__(document)

    def read_root(self, root: Element) -> Entry:
        dictionary = root.child("dict")
        if not dictionary:
            raise Unreadable(f"{self.document.name} has no <dict> of messages in its <plist>. Give the right file.")
        return self._read_dictionary("", dictionary)

    def _read_dictionary(self, name: str, dictionary: Element) -> Entry:
        pairs = list(pairwise(dictionary.children))[::2]
        if len(dictionary.children) % 2 or any(key.name != "key" or value.name == "key" for key, value in pairs):
            line = dictionary.source.count("\n", 0, dictionary.start) + 1
            raise Unreadable(
                f"{self.document.name} has a <dict> at line {line} whose keys and values do not pair. Mend it."
            )
        keys = [plain_text(key.content) for key, _ in pairs]
        is_variable = _RULE_KEY in keys
        entries = []
        for key, (_, value) in zip(keys, pairs, strict=True):
            is_form = is_variable and (key in CATEGORIES or key.isdigit())  # a gender's forms have numbers
            if value.name == "dict":
                entry = self._read_dictionary(key, value)
            elif value.name == "string" and (key == _FORMAT_KEY or is_form or name in _VARIANT_KEYS):
                entry = text_entry(key, value)
                entry.is_format_string = name not in _VARIANT_KEYS
            else:
                entry = fixed_entry(key, value)
            entries.append(entry)
        return container_entry(name, "mapping", dictionary, entries)

    def with_target_plurals(self, node: Node) -> list[Node]:
        if not any(child.key == _RULE_KEY and "NSStringPluralRuleType" in child.written for child in node.children):
            return node.children
        return self.in_target_categories(node, _set_key, any_zero=True)

    def translate_entry(self, entry: Entry, translate: Translate, where: str) -> str:
        if not has_letters(PRINTF.specifier.sub("", plain_text(entry.text))):  # as with the usual %#@count@
            return entry.written
        content = Content(entry.text)
        unit = content.unit()
        text = text_of(unit)
        is_format_string = PRINTF.accepts(text) if entry.is_format_string else PRINTF.is_format_string(text)
        # In a variable's form, a number would count the whole message's arguments, not the form's own.
        may_number = is_format_string and (entry.key == _FORMAT_KEY or not entry.is_format_string)
        syntax = Syntax(PRINTF if is_format_string else None, may_number)
        translation = translate_or_leave(self.document, unit, translate, where, syntax)
        return entry.written if translation is None else entry.with_text(content.write(translation))


rewrite = Catalogue.rewrite


def _set_key(form: Entry, category: str) -> None:
    form.lead = _OTHER.sub(category, form.lead)
