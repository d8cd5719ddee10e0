"""Lines up the lists of a previous translation with the source's, so that their items can be paired by position.

An item whose source is not known is never paired. If it may be a person's, it is set aside in the same file.
"""

from collections.abc import Callable
from typing import Protocol

from tonle.documents.catalogues.keyed.matching import Places, places_by_id, places_by_record, recorded_places
from tonle.documents.catalogues.keyed.origins import (
    Keys,
    ListOrigin,
    Origin,
    Origins,
    digest,
    field_digest,
    fingerprint,
    id_of,
    texts,
)
from tonle.documents.catalogues.keyed.tree import Node, by_unique_key, name_of
from tonle.documents.document import Document
from tonle.errors import Unreadable

# The command line adds this item to a list that a person has given a length of its own, since a job sees no record.
OWN_LENGTH = "tonle:own-length"


class Previous(Protocol):
    """What is asked of a previous translation. `KeyedCatalogue` describes each."""

    root: Node

    def new_item(self, text: str) -> Node: ...
    def set_items(self, node: Node, items: list[Node]) -> None: ...
    def set_aside(self, node: Node, items: list[Node], name: str) -> str: ...


class Lists:
    def __init__(self, document: Document, previous: Previous, origins: Origins) -> None:
        self._document = document
        self._previous = previous
        self._origins = origins
        self.recorded_keys: dict[Keys, Keys] = {}  # of each message that the record may know, which may have moved
        self.with_own_length: list[Node] = []
        self.has_changed = False

    def line_up(self, source: Node, translatable: Callable[[Node], list[Node]]) -> None:
        def visit(node: Node, old: Node, keys: Keys, recorded_keys: Keys | None) -> None:
            if recorded_keys is not None:
                self.recorded_keys[keys] = recorded_keys
            if not node.is_container or node.shape != old.shape:
                return
            moved = self._line_up_list(node, old, keys, recorded_keys) if _has_positions(old) else {}
            old_children = by_unique_key(old.children)
            for key, child in by_unique_key(translatable(node)).items():
                recorded_key = moved.get(key, key) if isinstance(key, int) else key
                child_keys = None if recorded_keys is None or recorded_key is None else (*recorded_keys, recorded_key)
                if key in old_children:
                    visit(child, old_children[key], (*keys, key), child_keys)

        visit(source, self._previous.root, (), ())

    def _line_up_list(self, node: Node, old: Node, keys: Keys, recorded_keys: Keys | None) -> dict[int, int | None]:
        """Put each old item at the position of its source. Gives, by that, the position that it has in the record."""
        if old.children[-1].text == OWN_LENGTH:
            old.children.pop()
            del node.children[len(old.children) :]
            return {}
        record = None if recorded_keys is None else self._origins.get(id_of(recorded_keys))
        items = old.children
        places = places_by_id(items, node.children)
        has_ids = places is not None
        recorded: Places = [None] * len(items)
        if isinstance(record, ListOrigin):
            sources = [fingerprint(item) for item in node.children]
            recorded = recorded_places([fingerprint(item) for item in items], record)
            if not has_ids and sources == record.sources and len(items) != len(sources) and None in recorded:
                self.with_own_length.append(old)
                return {}
            places = places or places_by_record(recorded, record, sources)
        elif places is None:
            places = list(range(len(items))) if len(items) == len(node.children) else [None] * len(items)

        unpaired = [
            item
            for item, place, position in zip(items, places, recorded, strict=True)
            if place is None and self._may_be_a_persons(item, recorded_keys or (), position)
        ]
        if places != list(range(len(node.children))):
            paired = dict(zip(places, items, strict=True))
            lined_up = [paired.get(place) or self._previous.new_item("") for place in range(len(node.children))]
            if has_ids and old is self._previous.root:  # their ids are keys, and an unused key stays
                lined_up += unpaired
            elif unpaired:
                self._set_aside(old, unpaired, keys)
            self._previous.set_items(old, lined_up)
            self.has_changed = True
        return {place: position for place, position in zip(places, recorded, strict=True) if place is not None}

    def _may_be_a_persons(self, item: Node, list_keys: Keys, position: int | None) -> bool:
        """Whether an item has a text that is neither the model's nor the source's own."""
        record = self._origins.get(id_of(list_keys))
        if position is None or not isinstance(record, ListOrigin):
            return any(texts(item))
        source_fields = set(record.sources[position].split())
        for keys, node in texts(item):
            origin = self._origins.get(id_of((*list_keys, position, *keys)))
            is_by_model = isinstance(origin, Origin) and origin.by_model == digest(node.text)
            if not is_by_model and field_digest(keys, node.text) not in source_fields:
                return True
        return False

    def _set_aside(self, old: Node, items: list[Node], keys: Keys) -> None:
        name = name_of(keys)
        if self._previous.root.shape != "mapping":
            raise Unreadable(
                f"The list {name or self._document.name} has other items than in the previous file, and the file has "
                'no place to keep those. In the previous file, put "" for each new item and remove each that has gone.'
            )
        place = self._previous.set_aside(old, items, name)
        self._document.warn(
            f"key {name} has other items than in the previous file. Translations whose source has gone or cannot be "
            f"told are now {place}, and the gaps were translated afresh. Move back those that still fit.",
            "check_file",
        )


def _has_positions(old: Node) -> bool:
    """Whether it is a list with text, whose items have no keys of their own."""
    return old.shape == "list" and any(texts(old)) and isinstance(old.children[0].key, int)
