"""Which translations are out of date. A keyed file cannot tell, so the command line records each one's origin."""

from collections.abc import Iterator

from tonle.documents.catalogues.keyed.catalogue import KeyedCatalogue
from tonle.documents.catalogues.keyed.lists import OWN_LENGTH, Lists
from tonle.documents.catalogues.keyed.origins import (
    Keys,
    ListOrigin,
    Origin,
    Origins,
    digest,
    fingerprint,
    id_of,
    nodes,
    texts,
)
from tonle.documents.catalogues.keyed.tree import Node, name_of


class Changes:
    """Compares a source file with what it was when it was last translated."""

    def __init__(self, source: KeyedCatalogue, origins: Origins) -> None:
        def children_to_translate(node: Node) -> list[Node]:
            node.children = source.with_target_plurals(node)
            return source.translatable(node)

        self._source = source
        found = list(nodes(source.root, children_to_translate))
        self._sources = {keys: digest(node.text) for keys, node in found if node.text}
        self._lists = {keys: list(map(fingerprint, node.children)) for keys, node in found if node.shape == "list"}
        self._recorded = origins
        self._origins = dict(origins)  # those of messages that have left the source stay, as their translations do
        self._kept: dict[Keys, str] = {}  # the digest of each translation that is kept
        self.has_changed_previous = False

    def empty_outdated(self, previous: KeyedCatalogue) -> int:
        """Empty the model's translations whose source has changed, and give their number. A person's get a warning."""
        lists = Lists(self._source.document, previous, self._recorded)
        lists.line_up(self._source.root, self._source.translatable)
        self.has_changed_previous = lists.has_changed or bool(lists.with_own_length)
        outdated = 0
        for keys, node in self._translations(previous):
            source = self._sources[keys]
            before = self._recorded.get(id_of(lists.recorded_keys[keys])) if keys in lists.recorded_keys else None
            if not isinstance(before, Origin):
                before = Origin(source, None)
            is_by_model = before.by_model == digest(node.text)
            was_left = before.by_model == before.source  # untranslated, which must be tried and told again
            if is_by_model and (before.source != source or was_left):
                previous.empty(node)
                self.has_changed_previous = True
                if before.source != source:
                    outdated += 1
                continue
            if before.source != source:
                self._warn_of_edit(keys)
            self._origins[id_of(keys)] = Origin(source, before.by_model if is_by_model else None)
            self._kept[keys] = digest(node.text)
        for node in lists.with_own_length:
            previous.set_items(node, [*node.children, previous.new_item(OWN_LENGTH)])
        return outdated

    def origins_of(self, result: KeyedCatalogue) -> Origins:
        """The origins to record for the new translation."""
        for keys, node in self._translations(result):
            if self._kept.get(keys) != digest(node.text):
                self._origins[id_of(keys)] = Origin(self._sources[keys], digest(node.text))
        for keys, node in nodes(result.root):
            if sources := self._lists.get(keys):
                items = node.children if len(node.children) == len(sources) else []
                self._origins[id_of(keys)] = ListOrigin(sources, list(map(fingerprint, items)))
        return self._origins

    def _translations(self, catalogue: KeyedCatalogue) -> Iterator[tuple[Keys, Node]]:
        return ((keys, node) for keys, node in texts(catalogue.root) if keys in self._sources)

    def _warn_of_edit(self, keys: Keys) -> None:
        self._source.document.warn(
            f"The source of key {name_of(keys)} has changed, and a person's translation of it was kept. "
            "Check it, or empty it to have it translated.",
            "check_file",
        )
