"""The record that the command line keeps of a message file's last translation. It holds digests, and no text."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tonle.documents.catalogues.keyed.tree import Key, Node, by_unique_key

_DIGEST_BYTES = 8  # a judgement: two versions of one text will not collide, and the record stays small

Keys = tuple[Key, ...]  # from the root to a message or a list


class Origin(NamedTuple):
    """Digests of a message's texts."""

    source: str
    by_model: str | None  # None if the translation is a person's


@dataclass
class ListOrigin:
    """The `fingerprint` of each item of a list, and of its translation."""

    sources: list[str]
    translations: list[str]  # none if the translation had a length of its own


Origins = dict[str, Origin | ListOrigin]  # by `id_of` their keys


def id_of(keys: Keys) -> str:
    return digest(repr(keys))


def digest(text: str) -> str:
    data = text.replace("\r", "").encode(errors="surrogatepass")  # Git adds and removes carriage returns
    return hashlib.blake2b(data, digest_size=_DIGEST_BYTES).hexdigest()


def field_digest(keys: Keys, text: str) -> str:
    """The digest of a text with its keys inside an item of a list."""
    return digest(repr(keys) + text)


def fingerprint(item: Node) -> str:
    """The digests of all an item's texts, with spaces between them."""
    return " ".join(field_digest(keys, node.text) for keys, node in texts(item))


def nodes(
    node: Node, children_of: Callable[[Node], list[Node]] = lambda node: node.children, keys: Keys = ()
) -> Iterator[tuple[Keys, Node]]:
    """A node and all under it, each with its keys."""
    yield keys, node
    if node.is_container:
        for key, child in by_unique_key(children_of(node)).items():
            yield from nodes(child, children_of, (*keys, key))


def texts(root: Node) -> Iterator[tuple[Keys, Node]]:
    return ((keys, node) for keys, node in nodes(root) if node.text)
