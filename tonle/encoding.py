"""Users' files as text."""

import charset_normalizer

from tonle.errors import BadRequest


def decode(data: bytes, name: str) -> str:
    # Scoring how "messy" a text looks turns valid UTF-8 such as "€5" into Windows-1252. With one byte scored,
    # the first encoding that reads all of the data wins, whatever an XML or HTML declaration claims.
    match = charset_normalizer.from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=7,
        preemptive_behaviour=False,
        enable_fallback=False,
    ).best()
    if match is None:
        raise BadRequest(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(match)
