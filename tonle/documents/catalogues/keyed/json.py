"""JSON message files: i18next's, FormatJS's, Chrome's, and any other tree of strings."""

import re
from dataclasses import replace
from functools import cached_property
from typing import Self

from tonle.documents.catalogues import messages
from tonle.documents.catalogues.keyed.configuration import MayBeConfiguration, is_json_configuration
from tonle.documents.catalogues.keyed.icu_plurals import with_target_branches
from tonle.documents.catalogues.keyed.json_tree import parse_json, space_at
from tonle.documents.catalogues.keyed.origins import nodes
from tonle.documents.catalogues.keyed.plurals import CATEGORIES, target_forms
from tonle.documents.catalogues.keyed.tree import Key, Node, name_of
from tonle.documents.catalogues.piped_forms import translate_forms
from tonle.documents.io.json_strings import literal
from tonle.documents.io.listing import listed
from tonle.documents.io.literals import SETTING_NAMES
from tonle.errors import Unreadable
from tonle.text.units.unit import Translate

_METADATA_KEY = re.compile(r"@\S+|\$schema")  # as in Flutter's ARB files: @greeting, @@locale
_LOCALE_KEY = "@@locale"
_NEVER_LABELS = ("id", "slug", "href", "className")  # of the settings, so they need no warning
_IDENTIFIER = re.compile(r"[a-z][A-Za-z0-9_-]*")

# In a Chrome extension's messages.json, each message is an object with some of these keys.
_CHROME_KEYS = {"message", "description", "placeholders", "meaning", "context"}
_CHROME_ARGUMENT = re.compile(r"\$(?:[\w@]++\$|[1-9])")  # $name$ or $1

_LINK_START = r"@(?:\.[a-z]++)?:"  # of vue-i18n's link to another message: @:common.save or @.lower:save
_LINK = re.compile(rf"{_LINK_START}[\w./-]++(?!\S)")
_SPARE_SPACE = re.compile(rf"({_LINK.pattern}) (?!\S)")
_WEB_PLACEHOLDER = re.compile(
    rf"{_LINK.pattern} |{_LINK_START}(?:[\w./-]++|\([^()]*+\))"
    r"|\$t\([^()]*+\)"  # i18next's link
    r"|(?<!\S):[A-Z][A-Za-z_]++"  # Laravel's :Attribute. Any text keeps :attribute
)


class Catalogue(MayBeConfiguration):
    def parse(self, source: str) -> Node:
        return parse_json(source, self.document.name)

    def is_configuration(self) -> bool:
        return is_json_configuration(self.document.name, self.root)

    @cached_property
    def _is_chrome(self) -> bool:
        key_sets = [child.by_key().keys() for child in self.root.children if not _is_metadata(child)]
        return bool(key_sets) and all("message" in keys and keys <= _CHROME_KEYS for keys in key_sets)

    def language(self) -> str | None:
        locale = self.root.by_key().get(_LOCALE_KEY)
        return locale.text if locale else None

    def declare_target(self) -> None:
        if locale := self.root.by_key().get(_LOCALE_KEY):
            locale.written = literal(self.document.target.replace("-", "_"))

    def check_kind(self, previous: Self) -> None:
        old = previous.root
        is_flat = not any(child.is_container for child in old.children)
        is_another_kind = old.written != self.root.written or (self._is_chrome and is_flat)
        if is_another_kind and not old.is_empty:
            name = previous.document.name
            raise Unreadable(f"{name} is another kind of JSON file. Give the right file, or leave it out.")

    def translatable(self, node: Node) -> list[Node]:
        keys = node.by_key().keys()
        has_chrome_placeholders = {"message", "placeholders"} <= keys <= _CHROME_KEYS
        if (self._is_chrome and node is not self.root) or has_chrome_placeholders:
            return [child for child in node.children if child.key == "message"]
        default_messages = [child for child in node.children if child.key == "defaultMessage"]
        if default_messages:  # FormatJS, which puts a description beside it
            return default_messages
        return [child for child in node.children if not _is_metadata(child) and not _is_setting(child)]

    def warn_of_left(self) -> None:
        settings = [
            name_of((*keys, child.key))
            for keys, node in nodes(self.root, self.translatable)
            for child in node.children
            if _is_setting(child) and child.key not in _NEVER_LABELS and "defaultMessage" not in node.by_key()
        ]
        if settings:
            self.document.warn(
                f"These seem to be names that a program reads, and were not translated: {listed(settings)}."
            )

    def with_target_plurals(self, node: Node) -> list[Node]:
        """The children, with each set of i18next plurals (file_one, file_other) in the target's categories."""
        forms_by_stem: dict[str, dict[str, Node]] = {}
        for child in node.children:
            stem, _, category = str(child.key).rpartition("_")
            if stem and category in CATEGORIES and child.shape == "text":
                forms_by_stem.setdefault(stem, {})[category] = child

        replacements: dict[Key, list[Node]] = {}
        for stem, forms in forms_by_stem.items():
            if _are_plurals(forms):
                # The new forms all stand where the first of the old ones does.
                first, *rest = forms.values()
                ordinal = stem.endswith("_ordinal")
                replacements[first.key] = target_forms(self.document, forms, _copy_as, any_zero=True, ordinal=ordinal)
                replacements |= {form.key: [] for form in rest}
        return [new for child in node.children for new in replacements.get(child.key, [child])]

    def translate_value(self, node: Node, translate: Translate, where: str) -> str:
        translation = self.translate_message(node.text, translate, where)
        return node.written if translation == node.text else literal(translation)

    def translate_message(self, text: str, translate: Translate, where: str) -> str:
        placeholders = _CHROME_ARGUMENT if self._is_chrome else _WEB_PLACEHOLDER
        syntax = messages.Syntax(accelerators=self.accelerators, placeholders=placeholders)

        def change(message: str) -> str:
            return messages.translate_or_empty(self.document, message, translate, where, syntax)

        if self._is_chrome:
            return change(text)
        text = with_target_branches(self.document, text)
        if "@" not in text:
            return translate_forms(self.document, text, change)
        # A link's key runs up to a space, so each takes one with it, wherever the translation puts it.
        translation = translate_forms(self.document, _LINK.sub(r"\g<0> ", text), change)
        return _SPARE_SPACE.sub(r"\1", translation)


rewrite = Catalogue.rewrite


def _is_metadata(node: Node) -> bool:
    return bool(_METADATA_KEY.fullmatch(str(node.key)))


def _is_setting(node: Node) -> bool:
    """Whether it is a name that a program reads, as in "icon": "home". But "icon": "icon" is a label."""
    return node.key in SETTING_NAMES and node.text != node.key and bool(_IDENTIFIER.fullmatch(node.text))


def _are_plurals(forms: dict[str, Node]) -> bool:
    """Whether these are the forms of one message. gender_other, or step_one and step_two, are ordinary keys."""
    if "other" not in forms:
        return False
    shows_count = any("count" in form.text for form in forms.values())
    return shows_count or forms.keys() - {"zero"} == {"one", "other"}


def _copy_as(form: Node, category: str) -> Node:
    stem, _, _ = str(form.key).rpartition("_")
    key = f"{stem}_{category}"
    indent = space_at(form.lead, 0)
    _, _, colon = form.lead.rpartition('"')
    return replace(form, key=key, lead=indent + literal(key) + colon)
