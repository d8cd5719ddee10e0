"""`tonle keys`."""

import sys
from pathlib import Path

from tonle.storage.data_folder import open_data_folder
from tonle.storage.keys import Keys


def add(data: Path, name: str, rate: int | None, characters: int | None, first: bool) -> None:
    keys = Keys(open_data_folder(data))
    if not (first and keys.exist()):
        key, secret = keys.add(name, rate, characters)
        print(f"Added the key {key.name}. It is shown only this once:", file=sys.stderr)
        print(secret)


def show(data: Path) -> None:
    rows = [("ID", "NAME", "CREATED", "REQUESTS/MINUTE", "CHARACTERS/DAY", "STATE")]
    for key in Keys(open_data_folder(data)).all():
        limits = (str(key.requests_a_minute or "-"), str(key.characters_a_day or "-"))
        rows.append((key.id, key.name, f"{key.created_at:%Y-%m-%d}", *limits, "revoked" if key.revoked else "active"))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def revoke(data: Path, which: str) -> None:
    print(f"Revoked the key {Keys(open_data_folder(data)).revoke(which).name}.", file=sys.stderr)
