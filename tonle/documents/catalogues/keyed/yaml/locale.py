"""YAML message files: Rails's, under a key that names the language, and Symfony's, Hugo's and others' without one."""

import re
from dataclasses import replace
from functools import cached_property
from typing import Self

import yaml
from babel import localedata

from tonle.documents.catalogues.keyed.configuration import (
    MayBeConfiguration,
    has_little_prose,
    has_mostly_settings,
    is_for_a_tool,
)
from tonle.documents.catalogues.keyed.icu_plurals import with_target_branches
from tonle.documents.catalogues.keyed.plurals import CATEGORIES, plural_sources
from tonle.documents.catalogues.keyed.tree import Node
from tonle.documents.catalogues.keyed.yaml.fitting import Fitter
from tonle.documents.catalogues.keyed.yaml.tree import YamlNode, as_yaml, parse_yaml
from tonle.documents.catalogues.messages import translate_printf
from tonle.documents.catalogues.piped_forms import translate_forms
from tonle.documents.catalogues.stand_ins import VARIABLE, with_stand_ins
from tonle.documents.io.yaml_scalars import double_quoted, is_block, write_block, write_scalar
from tonle.errors import Unreadable
from tonle.text.units.unit import Translate

_LANGUAGE_KEY = re.compile(r":?(?P<language>[a-z]{2,3})(?:[-_][A-Za-z0-9]{2,8}){0,2}")  # en, pt-BR or :en
_RESOLVER = yaml.resolver.Resolver()
_STRING = "tag:yaml.org,2002:str"
_OLD_BOOLEANS = {"yes", "no", "on", "off"}  # to Ruby. Symfony and Hugo read them as words

# Where Rails keeps what is not prose. The names of a number's units are.
_RAILS_FORMATS = (("date", "formats"), ("date", "order"), ("time", "formats"), ("datetime", "formats"), ("i18n",))
_NUMBER_SETTINGS = {"format", "negative_format", "unit", "separator", "delimiter", "round_mode"}
# What go-i18n, which Hugo uses, puts beside a message's plural forms.
_GO_METADATA = {"id", "description", "hash", "leftDelim", "rightDelim"}
_GO_KEYS = {*_GO_METADATA, *CATEGORIES, "translation"}

_HTML_KEY = re.compile(rf"[._ ]html(?:\.(?:{'|'.join(CATEGORIES)}))?$")
_TAG_START = re.compile(r"</?!?\w*")


class Catalogue(MayBeConfiguration):
    comment = re.compile(r"""(?<!\S)(?P<comment>#[^\r\n]*+)|"[^"\r\n]*+"|'[^'\r\n]*+'""")  # a quoted key may hold #

    def parse(self, source: str) -> Node:
        """The node under the language's key, or the whole file if it has no such key."""
        self._file = parse_yaml(source, self.document.name)
        self._language = self._find_language()
        if self._language:
            _mark_rails_formats(self._language)
        elif _is_go_list(self._file):
            for entry in self._file.children:
                entry.key = entry.by_key()["id"].text
        return self._language or self._file

    def _find_language(self) -> YamlNode | None:
        sections = self._file.children
        if not sections or not all(map(_is_language, sections)):
            return None
        if len(sections) > 1:
            raise Unreadable(
                f"{self.document.name} holds several languages, such as {sections[0].key} and {sections[1].key}. "
                "Put each in a file of its own."
            )
        return as_yaml(sections[0])

    def is_configuration(self) -> bool:
        if self._language or _is_go_list(self.root):
            return False
        has_records = any(
            child.shape == "mapping" for node in self.root.walk() if node.shape == "list" for child in node.children
        )
        if has_records and has_little_prose(self.root):
            return True
        return is_for_a_tool(self.document.name, self.root) or has_mostly_settings(self.root)

    def language(self) -> str | None:
        return str(self._language.key).lstrip(":") if self._language else None

    def declare_target(self) -> None:
        if section := self._language:
            target = self.document.target.replace("_", "-")
            key = f":{target}" if section.written_key.startswith(":") else write_scalar(target, section.written_key)
            old_key = rf"(?<![^\s{{]){re.escape(section.written_key)}(?= *:)"
            section.lead = re.sub(rf"(#.*)|{old_key}", lambda found: found[1] or key, section.lead)

    def check_kind(self, previous: Self) -> None:
        is_another_kind = bool(previous._language) != bool(self._language) or previous.root.shape != self.root.shape
        if is_another_kind and not previous.root.is_empty:
            name = previous.document.name
            raise Unreadable(f"{name} is another kind of YAML file. Give the right file, or leave it out.")

    @cached_property
    def _fitter(self) -> Fitter:
        return Fitter(self._file.walk(), self.line_end)

    def fit(self, old: Node, parent: Node) -> Node:
        return self._fitter.fit(as_yaml(old), as_yaml(parent))

    def new_item(self, text: str) -> Node:
        return YamlNode(0, "text", "", double_quoted(text), text)

    def set_items(self, node: Node, items: list[Node]) -> None:
        super().set_items(node, [self._moved(item, node) for item in items])

    def add_list(self, key: str, items: list[Node], like: Node) -> None:
        node = YamlNode(key, "list", "", "", children=items, written_key=double_quoted(key))
        self.root.children.append(self._moved(node, self.root))

    def _moved(self, node: Node, parent: Node) -> Node:
        """One of this file's own nodes, laid out for another place. It takes its anchors with it."""
        return Fitter([], self.line_end).as_child(as_yaml(node), as_yaml(parent))

    def may_have_comment(self, node: Node) -> bool:
        """Not on the line of a list's dash, or inside brackets."""
        starts_line = node.lead.startswith(("\r", "\n")) or node is self._file.children[0]
        return starts_line and not as_yaml(node).in_flow

    def translatable(self, node: Node) -> list[Node]:
        if not self._language and _is_go_message(node):
            return [child for child in node.children if child.key not in _GO_METADATA]
        return node.children

    def with_target_plurals(self, node: Node) -> list[Node]:
        """The children, with the forms that the target needs. None is removed: plain Rails needs "one" for 1."""
        forms = node.by_key()
        texts = {str(key): form.text for key, form in forms.items() if key in CATEGORIES and form.shape == "text"}
        if not _are_plurals(node, texts):
            return node.children
        sources = plural_sources(self.document, texts)
        other = as_yaml(forms["other"])
        one_line = double_quoted(other.text) if is_block(other.written) else other.written
        if sources.get("one") == "other" and "one" in texts:
            forms["one"].text = other.text
            forms["one"].written = one_line

        column = as_yaml(node).column
        new_line = " " if column is None else self.line_end + " " * column
        added: list[Node] = [
            replace(other, key=category, lead=f"{new_line}{category}: ", written=one_line, trail="", anchor=None)
            for category in sources
            if category not in forms
        ]
        place = node.children.index(other)
        if place == 0:  # it may be on the line of a list's dash
            return node.children + added
        return node.children[:place] + added + node.children[place:]

    def translate_value(self, node: Node, translate: Translate, where: str) -> str:
        node = as_yaml(node)
        if node.stays or not self._is_string(node):
            return node.written
        translation = self._translate_message(node.text, translate, where)
        if translation == node.text:
            return node.written
        if is_block(node.written):
            return write_block(translation, node.written, node.text)
        return write_scalar(translation, node.written, node.in_flow)

    def _is_string(self, node: YamlNode) -> bool:
        """False for a number, a boolean, a date or a Ruby symbol."""
        if node.is_tagged or node.written.startswith(":"):
            return False
        if node.written.lower() in _OLD_BOOLEANS:
            return not self._language
        return bool(_RESOLVER.resolve(yaml.ScalarNode, node.written, (True, False)) == _STRING)

    def _translate_message(self, text: str, translate: Translate, where: str) -> str:
        def translate_form(form: str) -> str:
            return with_stand_ins(form, VARIABLE, change)  # first, so that the rest may be seen to be a format string

        def change(message: str) -> str:
            return translate_printf(self.document, message, translate, where, self.accelerators)

        translation = translate_forms(self.document, with_target_branches(self.document, text), translate_form)
        if "<" in translation and _HTML_KEY.search(where):  # Rails does not escape these
            tags = set(_TAG_START.findall(text))
            return _TAG_START.sub(lambda tag: tag[0] if tag[0] in tags else "&lt;" + tag[0][1:], translation)
        return translation

    def encode(self) -> bytes:
        written = str(self._file)
        if self.document.previous:
            try:
                parse_yaml(written, "the result")
            except Unreadable as error:
                raise Unreadable(
                    f"The previous translation of {self.document.name} does not fit it. Write out its aliases, "
                    f"or give both files the same anchors. In {error}"
                ) from None
        return written.encode()


rewrite = Catalogue.rewrite


def _is_language(node: Node) -> bool:
    key = _LANGUAGE_KEY.fullmatch(str(node.key))
    return bool(key and node.shape in ("mapping", "other") and localedata.exists(key["language"]))


def _is_go_message(node: Node) -> bool:
    keys = node.by_key().keys()
    return keys <= _GO_KEYS and ("other" in keys or {"id", "translation"} <= keys)


def _is_go_list(root: Node) -> bool:
    is_list = root.shape == "list" and bool(root.children)
    return is_list and all("id" in entry.by_key() and _is_go_message(entry) for entry in root.children)


def _are_plurals(node: Node, texts: dict[str, str]) -> bool:
    """Whether these are the forms of one message. `other` beside `male` and `female` is an ordinary key."""
    if "other" not in texts or not all(child.key in _GO_KEYS or str(child.key).isdigit() for child in node.children):
        return False
    return "one" in texts or "count" in texts["other"].lower()


def _mark_rails_formats(root: Node) -> None:
    settings = [node for path in _RAILS_FORMATS for node in _at(root, path)]
    for numbers in _at(root, ("number",)):
        settings += [node for node in numbers.walk() if node.key in _NUMBER_SETTINGS]
    for setting in settings:
        for node in setting.walk():
            as_yaml(node).stays = True


def _at(node: Node, path: tuple[str, ...]) -> list[Node]:
    """The nodes that a path of keys leads to."""
    nodes = [node]
    for key in path:
        nodes = [child for parent in nodes for child in parent.children if child.key == key]
    return nodes
