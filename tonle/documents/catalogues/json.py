"""JSON message files. Strings are replaced where they stand, so that all else stays as it was written."""

import re
from dataclasses import replace
from typing import BinaryIO

from tonle.documents.catalogues import messages
from tonle.documents.catalogues.json_tree import JsonNode, parse_json, space_at
from tonle.documents.document import Document
from tonle.documents.io.json_strings import literal
from tonle.errors import Unreadable
from tonle.text.units.unit import Translate

_PLURAL_CATEGORIES = ("zero", "one", "two", "few", "many", "other")  # CLDR's, in its order
_METADATA_KEY = re.compile(r"@\S+|\$schema")  # as in Flutter's ARB files: @greeting, @@locale
_LOCALE_KEY = "@@locale"
_LONGEST_PATH = 200  # characters of a key's parents that a warning shows. A judgement: enough to find the place

# In a Chrome extension's messages.json, each message is an object with some of these keys.
_CHROME_KEYS = {"message", "description", "placeholders", "meaning", "context"}
_CHROME_ARGUMENT = r"\$(?:[\w@]+\$|[1-9])"  # $name$ or $1


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    root = _load(document)
    is_chrome = _is_chrome(root)
    old = _load_previous(document, root, is_chrome)
    _TreeTranslator(document, translate, is_chrome).visit(root, old, "")
    if locale := root.by_key().get(_LOCALE_KEY):
        locale.written = literal(document.target.replace("-", "_"))
    out.write(str(root).encode())


def _load(document: Document) -> JsonNode:
    return parse_json(messages.read(document), document.name)


def _load_previous(document: Document, root: JsonNode, is_chrome: bool) -> JsonNode | None:
    """The previous translation, if there is one. It is refused if it is of another language or another kind."""
    previous = messages.previous_of(document)
    if not previous:
        return None
    old = _load(previous)
    locale = old.by_key().get(_LOCALE_KEY, old)
    messages.check_language(previous, locale.text)
    is_flat = not any(child.is_container for child in old.children)
    is_another_kind = old.written != root.written or (is_chrome and is_flat)
    if is_another_kind and not old.is_empty:
        raise Unreadable(f"{previous.name} is another kind of JSON file. Give the right file, or leave it out.")
    return old


def _is_metadata(node: JsonNode) -> bool:
    return bool(_METADATA_KEY.fullmatch(str(node.key)))


def _is_chrome(root: JsonNode) -> bool:
    key_sets = [child.by_key().keys() for child in root.children if not _is_metadata(child)]
    return bool(key_sets) and all("message" in keys and keys <= _CHROME_KEYS for keys in key_sets)


class _TreeTranslator:
    """Translates a tree's messages in place, or takes them from the previous translation's tree."""

    def __init__(self, document: Document, translate: Translate, is_chrome: bool) -> None:
        self.document = document
        self.translate = translate
        self.is_chrome = is_chrome

    def visit(self, node: JsonNode, old: JsonNode | None, path: str) -> None:
        """Translate a node. `old` is the same node in the previous translation, and `path` names it for warnings."""
        if old and old.is_empty:
            old = None
        if old and old.closing_bracket != node.closing_bracket:
            self._keep_other_shape(node, old, path)
        elif node.is_container:
            self._visit_children(node, old, path)
        elif old and (node.text is not None or old.text is not None):
            node.written = old.written
        elif text := node.text:
            translation = self._translate_message(text, path)
            if translation != text:
                node.written = literal(translation)

    def _keep_other_shape(self, node: JsonNode, old: JsonNode, path: str) -> None:
        """Keep the previous value. Its shape may be meant, as with plural forms that the source does not need."""
        node.written = old.written
        node.children = old.children
        node.closing = old.closing
        self.document.warn(
            f"{path} has another shape in the previous file, and was kept. Remove it there to have it translated."
        )

    def _visit_children(self, node: JsonNode, old: JsonNode | None, path: str) -> None:
        node.children = _with_target_plurals(self.document, node.children)
        children = node.by_key()
        old_children = old.by_key() if old else {}
        if self.is_chrome and path:
            to_translate = [child for child in node.children if child.key == "message"]
        elif "defaultMessage" in children:  # FormatJS, which puts a description beside it
            to_translate = [child for child in node.children if child.key == "defaultMessage"]
        else:
            to_translate = [child for child in node.children if not _is_metadata(child)]
        for child in to_translate:
            child_path = f"{path[-_LONGEST_PATH:]}.{child.key}" if path else f"key {child.key}"
            self.visit(child, old_children.get(child.key), child_path)
        node.children += [child for key, child in old_children.items() if key not in children]

    def _translate_message(self, text: str, where: str) -> str:
        if not self.is_chrome:
            return messages.translate_message(self.document, text, self.translate, where)
        braced = re.sub(_CHROME_ARGUMENT, r"{\g<0>}", text)  # braces protect the arguments
        translation = messages.translate_message(self.document, braced, self.translate, where)
        return re.sub(rf"\{{({_CHROME_ARGUMENT})\}}", r"\1", translation)


def _with_target_plurals(document: Document, members: list[JsonNode]) -> list[JsonNode]:
    """The members, with each set of i18next plurals (file_one, file_other) in the target's categories."""
    forms_by_stem: dict[str, dict[str, JsonNode]] = {}
    for member in members:
        stem, _, category = str(member.key).rpartition("_")
        if stem and category in _PLURAL_CATEGORIES and member.text is not None:
            forms_by_stem.setdefault(stem, {})[category] = member

    replacements: dict[str | int, list[JsonNode]] = {}
    for stem, forms in forms_by_stem.items():
        if _are_plurals(forms):
            # The new forms all stand where the first of the old ones does.
            first, *rest = forms.values()
            replacements[first.key] = _target_forms(document, stem, forms)
            replacements |= {form.key: [] for form in rest}
    return [new for member in members for new in replacements.get(member.key, [member])]


def _are_plurals(forms: dict[str, JsonNode]) -> bool:
    """Whether these are the forms of one message. gender_other, or step_one and step_two, are ordinary keys."""
    if "other" not in forms:
        return False
    shows_count = any("count" in form.written for form in forms.values())
    return shows_count or forms.keys() - {"zero"} == {"one", "other"}


def _target_forms(document: Document, stem: str, source_forms: dict[str, JsonNode]) -> list[JsonNode]:
    """A member for each of the target's plural categories, with the text to translate it from."""
    locale = messages.locale_of(document)
    rule = locale.ordinal_form if stem.endswith("_ordinal") else locale.plural_form
    wanted = {*rule.tags, "other"}
    if "zero" in source_forms:  # i18next takes _zero in any language
        wanted.add("zero")

    other = source_forms["other"]
    forms = {category: form for category, form in source_forms.items() if category in wanted}
    missing = wanted - forms.keys()
    for category in missing:
        forms[category] = _copy_with_key(other, f"{stem}_{category}")
    if one := forms.get("one"):
        counts = (count for count in messages.COUNTS if rule(count) == "one")
        one.written = messages.plural_source(one.written, other.written, counts)
    if missing:
        return [forms[category] for category in _PLURAL_CATEGORIES if category in forms]
    return list(forms.values())


def _copy_with_key(member: JsonNode, key: str) -> JsonNode:
    indent = space_at(member.lead, 0)
    _, _, colon = member.lead.rpartition('"')
    return replace(member, key=key, lead=indent + literal(key) + colon)
