"""Which translations are out of date. A keyed file cannot tell, so the command line records each one's origin."""

import hashlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tonle.documents.catalogues.keyed.catalogue import KeyedCatalogue
from tonle.documents.catalogues.keyed.tree import Key, Node, by_unique_key
from tonle.documents.document import Document

_DIGEST_BYTES = 8  # a judgement: two versions of one text will not collide, and the record stays small
_LONGEST_NAME = 200  # characters of a message's keys that a warning shows. A judgement

Keys = tuple[Key, ...]  # from the root to a message


class Origin(NamedTuple):
    """Digests of a message's texts."""

    source: str
    by_model: str | None  # None if the translation is a person's


Origins = dict[str, Origin]  # by a digest of the message's keys


class Changes:
    """Compares a source file with what it was when it was last translated."""

    def __init__(self, source: KeyedCatalogue, origins: Origins) -> None:
        def children_to_translate(node: Node) -> list[Node]:
            node.children = source.with_target_plurals(node)
            return source.translatable(node)

        self._document: Document = source.document
        self._sources = {keys: _digest(node.text) for keys, node in _texts(source.root, children_to_translate)}
        self._origins = dict(origins)  # those of messages that have left the source stay, as their translations do
        self._kept: dict[Keys, str] = {}  # the digest of each translation that is kept
        self.has_emptied = False

    def empty_outdated(self, previous: KeyedCatalogue) -> int:
        """Empty the model's translations whose source has changed, and give their number. A person's get a warning."""
        self._empty_removed_items(previous)
        outdated = 0
        for keys, node in self._translations(previous):
            id = _digest(repr(keys))
            source = self._sources[keys]
            before = self._origins.get(id, Origin(source, None))
            is_by_model = before.by_model == _digest(node.text)
            was_left = before.by_model == before.source  # untranslated, which must be tried and told again
            if is_by_model and (before.source != source or was_left):
                previous.empty(node)
                self.has_emptied = True
                if before.source != source:
                    outdated += 1
                continue
            if before.source != source:
                self._warn_of_edit(keys)
            self._origins[id] = Origin(source, before.by_model if is_by_model else None)
            self._kept[keys] = _digest(node.text)
        return outdated

    def origins_of(self, result: KeyedCatalogue) -> Origins:
        """The origins to record for the new translation."""
        for keys, node in self._translations(result):
            if self._kept.get(keys) != _digest(node.text):
                self._origins[_digest(repr(keys))] = Origin(self._sources[keys], _digest(node.text))
        return self._origins

    def _empty_removed_items(self, previous: KeyedCatalogue) -> None:
        """Empty the model's translations in lists that no longer have them. Unlike an unused key, an item is shown."""
        for keys, node in _texts(previous.root, lambda node: node.children):
            if keys in self._sources or not any(isinstance(key, int) for key in keys):
                continue
            before = self._origins.get(_digest(repr(keys)))
            if before and before.by_model == _digest(node.text):
                previous.empty(node)
                self.has_emptied = True

    def _translations(self, catalogue: KeyedCatalogue) -> Iterator[tuple[Keys, Node]]:
        texts = _texts(catalogue.root, lambda node: node.children)
        return ((keys, node) for keys, node in texts if keys in self._sources)

    def _warn_of_edit(self, keys: Keys) -> None:
        name = ".".join(map(str, keys))[-_LONGEST_NAME:]
        self._document.warn(
            f"The source of key {name} has changed, and a person's translation of it was kept. "
            "Check it, or empty it to have it translated.",
            "check_file",
        )


def _texts(node: Node, children_of: Callable[[Node], list[Node]], keys: Keys = ()) -> Iterator[tuple[Keys, Node]]:
    if node.is_container:
        for key, child in by_unique_key(children_of(node)).items():
            yield from _texts(child, children_of, (*keys, key))
    elif node.text:
        yield keys, node


def _digest(text: str) -> str:
    data = text.replace("\r", "").encode(errors="surrogatepass")  # Git adds and removes carriage returns
    return hashlib.blake2b(data, digest_size=_DIGEST_BYTES).hexdigest()
