"""Which item of a list each item of its previous translation translates. An item has no key to say so."""

from collections import defaultdict, deque

from tonle.documents.catalogues.keyed.origins import ListOrigin
from tonle.documents.catalogues.keyed.tree import Node

_ID_KEYS = ("id", "slug")

Places = list[int | None]  # for each item of one list, its position in another, if it has one


def places_of(values: list[str], others: list[str]) -> Places:
    """Where each value is among the others. Repeated ones are paired in order."""
    positions: defaultdict[str, deque[int]] = defaultdict(deque)
    for position, value in enumerate(others):
        positions[value].append(position)
    return [positions[value].popleft() if positions[value] else None for value in values]


def places_by_id(old_items: list[Node], items: list[Node]) -> Places | None:
    """Where each old item is now, if all items have ids. Those that count 1, 2, 3 may have been given anew."""
    for key in _ID_KEYS:
        ids = _ids(items, key)
        old_ids = _ids(old_items, key)
        if any(set(ids) & set(old_ids)) and not _count_up(ids):
            return places_of(old_ids, ids)
    return None


def _ids(items: list[Node], key: str) -> list[str]:
    """Each item's value for a key, or nothing unless each has its own. An empty item needs none."""
    values = [item.by_key().get(key) for item in items]
    ids = [value.text or value.written if value and not value.is_container else "" for value in values]
    return ids if len(set(ids) - {""}) == sum(not item.is_empty for item in items) else []


def _count_up(ids: list[str]) -> bool:
    return any(ids == [str(first + step) for step in range(len(ids))] for first in (0, 1))


def recorded_places(translations: list[str], record: ListOrigin) -> Places:
    """Where each translation was last written. One that a person has edited is known if no other has moved."""
    places = places_of(translations, record.translations)
    if len(places) == len(record.translations) and _are_in_place(places):
        return list(range(len(places)))
    return places


def places_by_record(recorded: Places, record: ListOrigin, sources: list[str]) -> Places:
    """Where each old item is now, from its `recorded_places` and the fingerprints of today's items."""
    moves = places_of(record.sources, sources)
    _follow_edits(moves, record.sources, sources)
    places = [None if place is None else moves[place] for place in recorded]
    if len(places) != len(sources) or not _are_in_place(places):
        return places
    # The lists agree, so an item that the record does not know is a person's translation of the source beside it.
    return [position if recorded[position] is None else place for position, place in enumerate(places)]


def _are_in_place(places: Places) -> bool:
    return all(place in (position, None) for position, place in enumerate(places))


def _follow_edits(moves: Places, old_sources: list[str], sources: list[str]) -> None:
    """Add the moves of items with several fields, of which at least half are unchanged, and one is no other item's."""
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for position, source in enumerate(sources):
        for field in source.split():
            holders[field].append(position)
    taken = set(moves)
    for old_position, old_source in enumerate(old_sources):
        if moves[old_position] is not None:
            continue
        fields = old_source.split()
        for position in dict.fromkeys(holders[field][0] for field in fields if len(holders[field]) == 1):
            unchanged = set(fields).intersection(sources[position].split())
            if position not in taken and 2 * len(unchanged) >= len(fields):
                moves[old_position] = position
                taken.add(position)
                break
