"""What the keyed formats share: taking from the previous translation, and translating the rest."""

import re
from abc import ABC, abstractmethod
from functools import cached_property
from itertools import count
from typing import BinaryIO, ClassVar, Self

from tonle.documents.catalogues import messages
from tonle.documents.catalogues.accelerators import marks_in_use
from tonle.documents.catalogues.arguments import may_have_been_left
from tonle.documents.catalogues.keyed.lines import LINE_END, line_end_of
from tonle.documents.catalogues.keyed.lists import Lists
from tonle.documents.catalogues.keyed.tree import Node, by_unique_key
from tonle.documents.document import Document
from tonle.documents.io.json_strings import literal
from tonle.text.units.unit import Translate

_LONGEST_PATH = 200  # characters of a key's parents that a warning shows. A judgement: enough to find the place


class KeyedCatalogue(ABC):
    """A message file. A format's module names its subclass `Catalogue`, and has `rewrite = Catalogue.rewrite`."""

    comment: ClassVar[re.Pattern[str] | None] = None  # matches one in what stands around a value

    def __init__(self, document: Document) -> None:
        self.document = document
        source = messages.read(document)
        self.line_end = line_end_of(source)
        self.root = self.parse(source)

    @abstractmethod
    def parse(self, source: str) -> Node:
        """The file's tree. Its keys must be the same in every language."""

    @abstractmethod
    def translate_value(self, node: Node, translate: Translate, where: str) -> str:
        """A text's translation, as it is to be written in the file."""

    @cached_property
    def accelerators(self) -> str:
        """The signs that this file marks them with, for a format whose programs seldom have any."""
        return marks_in_use(node.text for node in self.root.walk())

    def translatable(self, node: Node) -> list[Node]:
        """The children that hold messages. The others stay as they are."""
        return node.children

    def with_target_plurals(self, node: Node) -> list[Node]:
        """The children, with the target's plural forms in place of the source's. See `plurals.target_forms`."""
        return node.children

    def language(self) -> str | None:
        """The language that the file declares."""
        return None

    def declare_target(self) -> None:
        """Make the file declare the target language, if it declares one."""
        return

    def warn_of_left(self) -> None:
        """Name the words that stay only because they seem to be for the program."""
        return

    def check_kind(self, previous: Self) -> None:
        """Refuse a previous translation that is of another kind."""
        return

    def prepare_for(self, previous: Self) -> None:
        """Make ready to take the previous translation's entries. Both trees may be changed."""
        return

    def fit(self, old: Node, parent: Node) -> Node:
        """A node of the previous translation, laid out so that it can stand among these children."""
        return old

    def may_have_comment(self, node: Node) -> bool:
        """Whether a comment and a line end may be put at the start of the node's lead."""
        return True

    def empty(self, node: Node) -> None:
        """Take a text out, so that it counts as not translated."""
        node.written = '""'

    def new_item(self, text: str) -> Node:
        """An item for a list. Here and in `add_list`, the syntax is JSON's."""
        return Node(0, "text", "", literal(text), text)

    def set_items(self, node: Node, items: list[Node]) -> None:
        """Give a list other items, or another order."""
        node.children = items
        for position, item in enumerate(items):
            item.key = position

    def set_aside(self, node: Node, items: list[Node], name: str) -> str:
        """Keep some of a list's items where no program shows them, and say where that is."""
        keys = (f"{name} (previous{f' {number}' if number > 1 else ''})" for number in count(1))
        taken = self.root.by_key()
        key = next(key for key in keys if key not in taken)
        self.add_list(key, items, like=node)
        return f'under the key "{key}"'

    def add_list(self, key: str, items: list[Node], like: Node) -> None:
        """Add a list at the end of the file."""
        indent, _, _ = self.root.children[-1].lead.partition('"')
        lead = f"{indent}{literal(key)}: "
        self.root.children.append(Node(key, "list", lead, "[", children=items, separator=",", closing=like.closing))

    def encode(self) -> bytes:
        return str(self.root).encode()

    @classmethod
    def rewrite(cls, document: Document, out: BinaryIO, translate: Translate) -> None:
        cls(document).write(out, translate)

    def write(self, out: BinaryIO, translate: Translate) -> None:
        self.warn_of_left()
        previous = self.previous()
        if previous:
            Lists(self.document, previous, origins={}).line_up(self.root, self.translatable)
            self.prepare_for(previous)
        self._visit(self.root, previous.root if previous else None, "", translate)
        self.declare_target()
        out.write(self.encode())

    def previous(self) -> Self | None:
        """The previous translation, if there is one. It is refused if it is of another language or kind."""
        document = messages.previous_of(self.document)
        if not document:
            return None
        previous = type(self)(document)
        messages.check_language(document, previous.language())
        self.check_kind(previous)
        return previous

    def _visit(self, node: Node, old: Node | None, path: str, translate: Translate) -> None:
        """Translate a node. `old` is the same node in the previous translation, and `path` names it for warnings."""
        if old and old.is_empty:
            old = None
        if old and old.shape != node.shape and (old.is_container or node.is_container):
            self._keep_other_shape(node, old, path)
        elif node.is_container:
            self._visit_children(node, old, path, translate)
        elif old and "text" in (node.shape, old.shape):
            node.written = old.written
            if old.text == node.text and may_have_been_left(node.text):
                self.document.warn(f"{path} is untranslated in the previous file, and was kept. Translate or empty it.")
        elif node.text:
            node.written = self.translate_value(node, translate, path)

    def _visit_children(self, node: Node, old: Node | None, path: str, translate: Translate) -> None:
        node.children = self.with_target_plurals(node)
        old_by_child, old_only = self._pair_children(node, old) if old else ({}, [])
        for child in self.translatable(node):
            child_path = f"{path[-_LONGEST_PATH:]}.{child.key}" if path else f"key {child.key}"
            self._visit(child, old_by_child.get(id(child)), child_path, translate)
        node.children += old_only

    def _pair_children(self, node: Node, old: Node) -> tuple[dict[int, Node], list[Node]]:
        """The previous children by the id of the source's, and those that the source lacks."""
        if self.comment:
            self._keep_comments(node, old, self.comment)
        keys = node.by_key()
        children = by_unique_key(node.children)
        old_by_child = {}
        old_only = []
        for key, old_child in by_unique_key(old.children).items():
            if old_child.key not in keys:
                old_only.append(self.fit(old_child, node))
            elif key in children:
                old_child.key = key
                old_by_child[id(children[key])] = self.fit(old_child, node)
        return old_by_child, old_only

    def _keep_comments(self, node: Node, old: Node, comment: re.Pattern[str]) -> None:
        """Put before each child the comments that only the previous translation has there: a person's notes."""
        children = by_unique_key(node.children)
        known = {found for child in node.children for found in _comments_around(child, comment)}
        for key, old_child in by_unique_key(old.children).items():
            child = children.get(key)
            notes = [found for found in _comments_around(old_child, comment) if found not in known]
            if child and notes and self.may_have_comment(child):
                space = child.lead.removesuffix(child.lead.lstrip())
                indent = LINE_END.split(space)[-1]
                lines = [LINE_END.sub(self.line_end, note) + self.line_end + indent for note in notes]
                child.lead = space + "".join(lines) + child.lead.lstrip()

    def _keep_other_shape(self, node: Node, old: Node, path: str) -> None:
        """Keep the previous value. Its shape may be meant, as with plural forms that the source does not need."""
        node.written = old.written
        node.children = old.children
        node.separator = old.separator
        node.closing = old.closing
        self.document.warn(
            f"{path} has another shape in the previous file, and was kept. Remove it there to have it translated."
        )


def _comments_around(node: Node, comment: re.Pattern[str]) -> list[str]:
    """Its comments, with line feeds for line ends, so that those of two files can be compared."""
    found = [*comment.finditer(node.lead), *comment.finditer(node.trail)]
    return [LINE_END.sub("\n", match["comment"]).rstrip() for match in found if match["comment"]]
