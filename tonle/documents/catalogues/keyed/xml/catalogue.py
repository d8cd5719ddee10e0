"""What the keyed formats in XML share: the file around the entries, and what a previous translation brings with it."""

import io
import re
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import ClassVar, Self

from tonle.documents.catalogues.keyed.catalogue import KeyedCatalogue
from tonle.documents.catalogues.keyed.plurals import CATEGORIES, target_forms
from tonle.documents.catalogues.keyed.tree import Node
from tonle.documents.catalogues.keyed.xml.tree import Element, Entry, entries_in, parse_xml
from tonle.documents.io.listing import listed
from tonle.documents.io.text_files import write_text
from tonle.documents.markup.xml import TOKEN
from tonle.documents.markup.xml_file import declare_utf8
from tonle.errors import Unreadable
from tonle.text.units.unit import Translate

_COMMENT = re.compile(r"\s*+<!--.*?(?:-->|\Z)|\s++", re.DOTALL)  # with the white space before it, or else white space
_ENTITY_DECLARATION = re.compile(r"""<!ENTITY\s++(?P<name>[^\s%<]++)(?:"[^"]*+"|'[^']*+'|[^<>"'])*+>""")


class XmlCatalogue(KeyedCatalogue):
    comment = re.compile(r"(?P<comment><!--.*?-->)|<!\[CDATA\[.*?\]\]>", re.DOTALL)
    root: Entry
    root_name: ClassVar[str]  # of the root element
    kind: ClassVar[str]  # for errors: "a .NET resource file"

    @abstractmethod
    def read_root(self, root: Element) -> Entry:
        """The entry that holds all others."""

    @abstractmethod
    def translate_entry(self, entry: Entry, translate: Translate, where: str) -> str:
        """A message's element, with its text translated."""

    def parse(self, source: str) -> Entry:
        name = self.document.name
        element = parse_xml(source, name)
        if not element or element.name != self.root_name:
            raise Unreadable(f"{name} is not {self.kind}: it has no <{self.root_name}> around it. Give the right file.")
        root = self.read_root(element)
        root.lead = declare_utf8(source[: root.element.start])
        root.trail = source[root.element.end :]
        return root

    def translate_value(self, node: Node, translate: Translate, where: str) -> str:
        assert isinstance(node, Entry)
        return self.translate_entry(node, translate, where) if node.is_message else node.written

    def fit(self, old: Node, parent: Node) -> Node:
        assert isinstance(parent, Entry)
        if not parent.closing:  # <plurals/> needs an end tag to hold anything
            parent.written = parent.written.removesuffix("/>") + ">"
            parent.closing = f"</{parent.element.name}>"
        return old

    def empty(self, node: Node) -> None:
        """Take a text out, so that it counts as not translated."""
        assert isinstance(node, Entry)
        node.written = node.with_text("")

    def prepare_for(self, previous: Self) -> None:
        self._declare_namespaces(previous.root)
        self._declare_entities(previous.root)
        if keys := list(_changed_values(self.root, previous.root)):
            self.document.warn(
                f"These are not messages, and keep the different values of the previous file: {listed(keys)}. "
                "Remove them there to have the source's.",
                "check_file",
            )

    def _declare_namespaces(self, old: Entry) -> None:
        for name, value in old.element.attributes.items():
            if name.startswith("xmlns:") and name not in self.root.element.attributes:
                self.root.written = with_attribute(self.root.written, name, value)

    def _declare_entities(self, old: Entry) -> None:
        """Declare the previous translation's entities as it does, since their text may have been translated."""
        doctype = _doctype(self.root.lead)
        declared = _entity_declarations(doctype)
        old_declarations = _entity_declarations(_doctype(old.lead))
        added = "".join(
            declaration for name, declaration in old_declarations.items() if declaration != declared.get(name)
        )
        if not added:
            return
        if not doctype:
            self.root.lead += f"<!DOCTYPE {self.root_name} [{added}]>"
        elif "[" in doctype:  # an entity's first declaration is the one that counts
            self.root.lead = self.root.lead.replace(doctype, doctype.replace("[", f"[{added}", 1))
        else:
            self.root.lead = self.root.lead.replace(doctype, f"{doctype.removesuffix('>')} [{added}]>")

    def in_target_categories(self, node: Node, rename: Callable[[Entry, str], None], any_zero: bool) -> list[Node]:
        """The children, with the target's plural forms where the source's first is. `rename` relabels a copy."""
        forms: dict[str, Node] = {str(child.key): child for child in node.children if child.key in CATEGORIES}
        if "other" not in forms or any(form.shape != "text" for form in forms.values()):
            return node.children

        def copy_as(form: Node, category: str) -> Node:
            assert isinstance(form, Entry)
            copy = replace(form, key=category, lead=_without_comments(form.lead))
            rename(copy, category)
            copy.written = copy.with_text(copy.text)
            return copy

        new_forms = target_forms(self.document, forms, copy_as, any_zero=any_zero)
        kept = {form.key for form in new_forms}
        dropped_comments = "".join(_comments_in(form.lead) for form in forms.values() if form.key not in kept)
        new_forms[0].lead = dropped_comments + new_forms[0].lead

        first = next(index for index, child in enumerate(node.children) if child.key in forms)
        rest = [child for child in node.children[first:] if child.key not in forms]
        return node.children[:first] + new_forms + rest

    def encode(self) -> bytes:
        out = io.BytesIO()
        with write_text(self.document, out) as file:
            file.write(str(self.root))
        return out.getvalue()


def with_attribute(start_tag: str, name: str, value: str) -> str:
    """A start tag with one more attribute. `value` is as a file has it."""
    quote = "'" if '"' in value else '"'
    end = "/>" if start_tag.endswith("/>") else ">"
    return f"{start_tag.removesuffix(end)} {name}={quote}{value}{quote}{end}"


def _comments_in(lead: str) -> str:
    """The comments, each with the white space before it."""
    return "".join(found for found in _COMMENT.findall(lead) if not found.isspace())


def _without_comments(lead: str) -> str:
    return _COMMENT.sub(lambda found: found[0] if found[0].isspace() else "", lead)


def _doctype(prolog: str) -> str:
    return next((token[0] for token in TOKEN.finditer(prolog) if token["doctype"]), "")


def _entity_declarations(doctype: str) -> dict[str, str]:
    """The first declaration of each entity, by its name."""
    declarations: dict[str, str] = {}
    for found in _ENTITY_DECLARATION.finditer(_without_comments(doctype)):
        declarations.setdefault(found["name"], found[0])
    return declarations


def _changed_values(node: Entry, old: Node) -> Iterator[str]:
    """The keys of the values that are no messages, and differ in the previous translation."""
    old_children = old.by_key()
    for child in entries_in(node):
        old_child = old_children.get(child.key)
        if not old_child or old_child.is_empty:
            continue
        if child.is_container:
            yield from (f"{child.key}.{key}" for key in _changed_values(child, old_child))
        elif not child.is_message and child.text.split() != old_child.text.split():
            yield str(child.key)
