"""Users' files as text."""

import charset_normalizer

from tonle.errors import BadRequest


def decode(data: bytes, name: str) -> str:
    match = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"], threshold=1
    ).best()
    if match is None:
        raise BadRequest(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(match)
