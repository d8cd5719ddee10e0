"""`tonle keys`."""

import sys
from pathlib import Path

from tonle.storage.data_folder import open_data_folder
from tonle.storage.keys import Key, Keys


def add(data: Path, name: str, rate: int | None, characters: int | None, first: bool) -> None:
    """Add a key and print its secret. With `first`, only if there is no key yet."""
    keys = Keys(open_data_folder(data))
    if first and keys.exist():
        return
    key, secret = keys.add(name, rate, characters)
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
