"""The headers of a reply that is a file to save."""

import re
from urllib.parse import quote

_NOT_PLAIN = re.compile(r"[^\w .,()+@=-]", re.ASCII)


def download_headers(name: str) -> dict[str, str]:
    """Some clients, such as curl, read only the plain form of the name (RFC 6266, appendix D)."""
    plain = _NOT_PLAIN.sub("_", name)
    disposition = f'attachment; filename="{plain}"'
    if plain != name:
        disposition += f"; filename*=utf-8''{quote(name, safe='')}"
    return {
        "Content-Disposition": disposition,
        "X-Content-Type-Options": "nosniff",
        "Content-Security-Policy": "sandbox",
    }
