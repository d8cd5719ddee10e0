"""Android's resources, such as res/values/strings.xml."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import PurePath
from typing import Self

from tonle.documents.catalogues import messages
from tonle.documents.catalogues.arguments import PRINTF
from tonle.documents.catalogues.keyed.tree import Key, Node
from tonle.documents.catalogues.keyed.xml import android_values
from tonle.documents.catalogues.keyed.xml.android_text import AndroidText
from tonle.documents.catalogues.keyed.xml.catalogue import XmlCatalogue, with_attribute
from tonle.documents.catalogues.keyed.xml.tree import (
    Element,
    Entry,
    container_entry,
    entries_in,
    fixed_entry,
    parse_xml,
    text_entry,
)
from tonle.documents.document import Document
from tonle.documents.io.listing import listed
from tonle.documents.markup.xml import attributes_of, tags
from tonle.languages import base_code
from tonle.text.markup.html_names import names
from tonle.text.scripts import has_letters
from tonle.text.units.unit import Translate, text_of

_NAMED_RESOURCES = names(
    "string plurals string-array array integer-array item bool color dimen integer fraction drawable style attr "
    "declare-styleable id public java-symbol add-resource overlayable macro"
)
_OTHER_ELEMENTS = names("eat-comment skip public public-group staging-public-group")
_LOCALE = "tools:locale"
_NOT_AN_ARGUMENT = re.compile("%[n<]")  # a line break, and the last argument again. Numbering would count them
_DISCOUNT = re.compile(r"[0-9]%[a-z]{2}")  # 50%off
_SET_ASIDE = "<!-- Previous translation:"
_HYPHEN_BEFORE_HYPHEN = re.compile("-(?=-)")  # which a comment cannot hold


def recognizes(document: Document) -> bool:
    """Whether the root is <resources>, and its first child, if any, is a resource."""
    first_tags = list(islice(tags(messages.read(document)), 2))
    if not first_tags or first_tags[0]["name"] != "resources":
        return False
    tag = first_tags[-1]
    if tag["name"] == "resources" or tag["name"] in _OTHER_ELEMENTS:
        return True
    return tag["name"] in _NAMED_RESOURCES and "name" in attributes_of(tag)


class Catalogue(XmlCatalogue):
    root_name = "resources"
    kind = "a file of Android resources"

    def read_root(self, root: Element) -> Entry:
        # Android's tools take all of donottranslate.xml for untranslatable.
        is_translatable = _is_translatable(root) and not PurePath(self.document.name).name.startswith("donottranslate")
        resources = [element for element in root.children if "name" in element.attributes]
        entries = [_read(element) if is_translatable else fixed_entry(_key(element), element) for element in resources]
        _keep_listed_values(entries)
        return container_entry("", "mapping", root, entries)

    def declare_target(self) -> None:
        if _LOCALE in self.root.element.attributes:
            self.root.written = _with_value(self.root.written, _LOCALE, base_code(self.document.target))

    def check_kind(self, previous: Self) -> None:
        old_locale = previous.root.element.attributes.get(_LOCALE)
        if old_locale != self.root.element.attributes.get(_LOCALE):  # a translation often copies the source's
            messages.check_language(previous.document, old_locale)

    def prepare_for(self, previous: Self) -> None:
        # An array that only one of the files marks as untranslatable is made afresh.
        arrays = {entry.key: entry for entry in entries_in(self.root) if str(entry.key).startswith("array/")}
        for old in entries_in(previous.root):
            array = arrays.get(old.key)
            if array and not old.is_blank and array.shape != old.shape:
                place = previous.set_aside(old, [replace(old, lead="")], str(old.key))
                old.shape = "list"
                old.children = []
                self.document.warn(f"key {old.key} was made afresh. Its previous items are {place}.", "check_file")
        super().prepare_for(previous)

    def new_item(self, text: str) -> Node:
        element = parse_xml(f"<item>{text}</item>", self.document.name)
        assert element
        return text_entry(0, element)

    def set_aside(self, node: Node, items: list[Node], name: str) -> str:
        indent = node.lead.removeprefix(node.lead.rstrip()) or self.line_end
        written = _HYPHEN_BEFORE_HYPHEN.sub("- ", "".join(map(str, items)))
        node.lead += f"{_SET_ASIDE} {written} -->{indent}"
        return "in a comment above it"

    def with_target_plurals(self, node: Node) -> list[Node]:
        if not str(node.key).startswith("plurals/"):
            return node.children
        return self.in_target_categories(node, _set_quantity, any_zero=False)

    def warn_of_left(self) -> None:
        if keys := [str(entry.key) for entry in entries_in(self.root) if _is_left_on_a_guess(entry)]:
            self.document.warn(
                f"These seem to be values that the app reads, and were not translated: {listed(keys)}. "
                'Mark them translatable="false", or end the name in _label if people see one.'
            )

    def translate_entry(self, entry: Entry, translate: Translate, where: str) -> str:
        content = AndroidText(entry.text)
        text = text_of(content.unit)
        has_specifiers = PRINTF.is_format_string(text) and not _DISCOUNT.search(text)
        is_format_string = has_specifiers or (entry.is_format_string and "%" not in text)
        may_number = is_format_string and not _NOT_AN_ARGUMENT.search(text)
        syntax = messages.Syntax(PRINTF if is_format_string else None, may_number)
        translate = content.around_placeholders(translate)
        translation = messages.translate_or_leave(self.document, content.unit, translate, where, syntax)
        if translation is None:
            return entry.written
        written = content.write(translation)
        if entry.element.name == "item" and android_values.is_typed_value(written):
            written = f'"{written.strip()}"'
        start_tag = entry.before
        # aapt2 refuses a string with two percent signs, unless they are numbered arguments or it is marked.
        is_refused = not is_format_string and written.count("%") > 1 and str(entry.key).startswith("string/")
        if is_refused and "formatted" not in entry.element.attributes:
            start_tag = with_attribute(start_tag, "formatted", "false")
        return start_tag + written + entry.after


rewrite = Catalogue.rewrite


def _key(resource: Element) -> str:
    """Such as string/title, or string/title (tablet) for a product's own."""
    attributes = resource.attributes
    kind = attributes.get("type", "item") if resource.name == "item" else resource.name
    kind = "array" if kind.endswith("-array") else kind
    product = attributes.get("product", "default")
    key = f"{kind}/{attributes['name']}"
    return key if product == "default" else f"{key} ({product})"


def _is_translatable(element: Element) -> bool:
    return element.attributes.get("translatable", element.attributes.get("translate", "")).lower() not in (
        "false",
        "no",
    )


def _read(resource: Element) -> Entry:
    key = _key(resource)
    if not _is_translatable(resource):
        return fixed_entry(key, resource)
    if key.startswith("string/"):
        entry = _read_string(key, resource)
        if android_values.is_value(resource.attributes["name"], entry.text):
            entry.is_message = False
        return entry
    if resource.name == "plurals":
        return _read_plurals(key, resource)
    if resource.name in ("string-array", "array"):
        return _read_array(key, resource)
    return text_entry(key, resource, is_message=False)


def _read_string(key: Key, element: Element) -> Entry:
    entry = text_entry(key, element, is_message=_may_be_message(element))
    if entry.text.strip() in ("", '""'):
        entry.text = ""
    return entry


def _may_be_message(element: Element) -> bool:
    content = element.content
    if element.name == "item" and android_values.is_typed_value(content):
        return False
    return _is_translatable(element) and not android_values.is_reference(content)


def _items(resource: Element) -> list[Element]:
    return [child for child in resource.children if child.name == "item"]


def _read_plurals(key: str, plurals: Element) -> Entry:
    forms = [_read_string(item.attributes.get("quantity", ""), item) for item in _items(plurals)]
    has_arguments = any(PRINTF.specifier.search(form.text) for form in forms)
    for form in forms:
        form.is_format_string = has_arguments  # "One song" is formatted too, if "%d songs" is
    return container_entry(key, "mapping", plurals, forms)


def _read_array(key: str, array: Element) -> Entry:
    items = [_read_string(index, item) for index, item in enumerate(_items(array))]
    if android_values.are_values(array.attributes["name"], [item.text for item in items]):
        for item in items:
            item.is_message = False
    return container_entry(key, "list", array, items)


def _keep_listed_values(entries: list[Entry]) -> None:
    """Leave the strings that an array of values refers to, as in <item>@string/theme_dark</item>."""
    references: set[str] = set()
    for entry in entries:
        if str(entry.key).startswith("array/"):
            texts = [item.content.strip() for item in _items(entry.element)]
            if android_values.are_values(entry.element.attributes["name"], texts):
                references.update(texts)
    for entry in entries:
        if f"@{entry.key}" in references and android_values.is_identifier(entry.text):
            entry.is_message = False


def _is_left_on_a_guess(entry: Entry) -> bool:
    """Whether a string or an array has words, and is left only because they seem to be values."""
    if entry.shape == "list":
        return any(map(_is_left_on_a_guess, entries_in(entry)))
    is_string = isinstance(entry.key, int) or entry.key.startswith("string/")
    return is_string and not entry.is_message and _may_be_message(entry.element) and has_letters(entry.text)


def _set_quantity(form: Entry, category: str) -> None:
    form.before = _with_value(form.before, "quantity", category)


def _with_value(start_tag: str, attribute: str, value: str) -> str:
    return re.sub(rf"""(?<=\s)({attribute}\s*=\s*["'])[^"']*""", lambda found: found[1] + value, start_tag, count=1)
