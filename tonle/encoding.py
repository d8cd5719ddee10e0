"""Users' files as text."""

import chardet

from tonle.errors import BadRequest

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


def encoding_of(data: bytes, name: str) -> str:
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False)
    if not found["encoding"]:
        raise not_text(name)
    return found["encoding"]


def decode(data: bytes, name: str) -> str:
    try:
        return data.decode(encoding_of(data, name))
    except UnicodeError:
        raise not_text(name) from None


def not_text(name: str) -> BadRequest:
    return BadRequest(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8, with no control codes.")
