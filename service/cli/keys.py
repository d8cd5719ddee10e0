"""`tonle keys`."""

import sys
from pathlib import Path

from tonle.storage.data_folder import names_in, open_data_folder
from tonle.storage.keys import ANYONE, Key, Keys, owners_for

_STORED = ("jobs", "glossaries", "memories")


def add(data: Path, name: str, rate: int | None, characters: int | None, first: bool) -> None:
    """Add a key and print its secret. With `first`, only if there is no key yet."""
    data = open_data_folder(data)
    keys = Keys(data)
    if first and keys.exist():
        return
    key, secret = keys.add(name, rate, characters)
    if ANYONE.id in owners_for(data, key.id) and any(names_in(data / kind) for kind in _STORED):
        print("It is the first key, so it has the jobs, glossaries and memories from before it.", file=sys.stderr)
    print(f"Added the key {key.name}. It is shown only this once:", file=sys.stderr)
    print(secret)


def show(data: Path) -> None:
    """Print the keys as a table."""
    keys = Keys(open_data_folder(data))
    header = ["ID", "NAME", "CREATED", "REQUESTS/MINUTE", "CHARACTERS/DAY", "STATE"]
    rows = [header, *map(_row, keys.all())]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        print("  ".join(cells).rstrip())
    for file in keys.damaged():
        print(f"{file} cannot be read, so its key is refused. Restore it, or add a new key.", file=sys.stderr)


def _row(key: Key) -> list[str]:
    return [
        key.id,
        key.name,
        f"{key.created_at:%Y-%m-%d}",
        str(key.requests_a_minute or "-"),
        str(key.characters_a_day or "-"),
        "revoked" if key.revoked else "active",
    ]


def revoke(data: Path, which: str) -> None:
    key = Keys(open_data_folder(data)).revoke(which)
    print(f"Revoked the key {key.name}.", file=sys.stderr)
