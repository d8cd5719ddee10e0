"""Telling a program's configuration from its messages. Both come as JSON, YAML and Java properties."""

import re
import shutil
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath
from typing import BinaryIO

import regex

from tonle.documents.catalogues.keyed.catalogue import KeyedCatalogue
from tonle.documents.catalogues.keyed.tree import Node
from tonle.text.scripts import has_letters
from tonle.text.units.unit import Translate

# A name that says that a file holds messages: ValidationMessages.properties, en.yml, en-GB.json, forms.en.yml.
_MESSAGES_NAME = re.compile(r"(?i:.*messages.*|(?:.*[._])?en(?:[-_][a-z]{2})?)")
_TOOL_NAME = re.compile(
    r"\..*"  # .eslintrc.json
    r"|(?:[jt]sconfig|appsettings|application|gradle|log4j2?|mkdocs|(?:docker-)?compose)(?:[.-].*)?"
    r"|package|composer|deno|bower|pubspec|renovate|devcontainer|firebase|vercel|angular|manifest"
    r"|(?:.*[._-])?(?:lock|config|schema)(?:\..*)?"
)
# Keys at the top of a file, which together show the tool that reads it.
_SIGNATURES = [
    {"compilerOptions"},
    {"lockfileVersion"},
    {"devDependencies"},
    {"manifest_version"},  # a browser extension
    {"start_url"},  # a web app's manifest
    {"$schema", "properties"},  # JSON Schema
    {"openapi", "info"},
    {"swagger", "info"},
    {"apiVersion", "kind"},  # Kubernetes
    {"on", "jobs"},  # a GitHub workflow
    {"runs", "inputs"},  # a GitHub action
    {"site_name", "nav"},  # MkDocs
]
_TOOL_SECTIONS = {"dependencies", "scripts", "packages", "require", "rules", "extends", "plugins"}
_ADDRESS = re.compile(r"\w[/:._]++\w")  # of a file, a host or a setting
_PROSE = regex.compile(
    r"[\p{L}}%@][,.:!?]? \S|[0-9] \p{L}"  # a word or a placeholder, and more
    r"|^\W*+\p{Lu}[\p{L}'’-]*+\W*+$"  # Save, or OK
    r"|[^\P{L}\p{ASCII}]"  # a letter that identifiers lack
)
_COMMAND = re.compile(r"(?:^|\s)--?[A-Za-z]|&&")  # make -j, or a && b
_LOWER_CASE_WORD = re.compile(r"(?!true$|false$)[a-z]++(?:['-][a-z]++)?[.:!?]*+")  # a label, or a setting's value

# Judgements, tried on public files. Message files have few settings, and configuration has some prose.
_LEAST_SHARE_OF_PROSE = 0.7  # where something else points to a tool
_NEARLY_ALL = 0.9
_FEWEST_SETTINGS = 3  # where nothing else does. Leaving messages is worse than translating settings


class MayBeConfiguration(KeyedCatalogue):
    """A format that programs also keep their settings in. Such a file is copied, with a warning."""

    @abstractmethod
    def is_configuration(self) -> bool:
        """Whether the content, or a tool's own file name, shows it."""

    def write(self, out: BinaryIO, translate: Translate) -> None:
        document = self.document
        if _MESSAGES_NAME.fullmatch(PurePath(document.name).stem) or not self.is_configuration():
            super().write(out, translate)
            return
        document.warn(
            f"{document.name} looks like a program's configuration, and was left as it is. "
            'If it holds text to translate, put "messages" in its name.',
            "nothing_translated",
        )
        with document.path.open("rb") as file:
            shutil.copyfileobj(file, out)


def is_json_configuration(name: str, root: Node) -> bool:
    """JSON also holds data, with prose among ids and numbers, so many settings do not show it alone."""
    if is_for_a_tool(name, root):
        return True
    has_sections = any(child.key in _TOOL_SECTIONS and child.is_container for child in root.children)
    if has_sections or "$schema" in root.by_key():
        return has_little_prose(root)
    return "prose" not in _kinds(root) and _has_address(root) and has_mostly_settings(root)


def is_for_a_tool(name: str, root: Node) -> bool:
    """Whether the name or the keys are those of a well-known tool's file. Messages may have them too."""
    keys = root.by_key().keys()
    if any(signature <= keys for signature in _SIGNATURES):
        return _share_of_prose(root) < _NEARLY_ALL
    return bool(_TOOL_NAME.fullmatch(PurePath(name).stem)) and has_little_prose(root)


def has_mostly_settings(root: Node) -> bool:
    """Whether most values can be no message, as with numbers, paths and identifiers."""
    kinds = Counter(_kinds(root))
    possible_messages = kinds["prose"] + kinds["word"]
    if kinds["setting"] < _FEWEST_SETTINGS:
        return kinds["setting"] > 0 and not possible_messages and _has_address(root)
    return kinds["setting"] > possible_messages


def _has_address(root: Node) -> bool:
    return any(_ADDRESS.search(node.text) for node in root.walk())


def has_little_prose(root: Node) -> bool:
    return _share_of_prose(root) < _LEAST_SHARE_OF_PROSE


def _share_of_prose(root: Node) -> float:
    kinds = Counter(_kinds(root))
    judged = kinds["prose"] + kinds["word"] + kinds["setting"]
    return kinds["prose"] / judged if judged else 1


def _kinds(node: Node) -> Iterator[str]:
    """For each value, "prose", "setting", "word" if it could be either, or "unknown" if it says nothing."""
    for child in node.children:
        if child.is_container:
            yield from _kinds(child)
        elif _PROSE.search(child.text) and not _COMMAND.search(child.text):
            yield "prose"
        elif _may_be_message(child):
            yield "unknown"
        else:
            yield "word" if _LOWER_CASE_WORD.fullmatch(child.text) else "setting"


def _may_be_message(node: Node) -> bool:
    text = node.text
    if not text:
        return node.is_empty or node.written.startswith("*")  # a YAML alias
    if text.isalpha() or text == node.key:
        return text.lower() in str(node.key).lower()  # button.save = save
    return not has_letters(text) and not text[0].isdigit()  # {0}: {1}
