"""The headers of a reply that is a file to save."""

import re
from urllib.parse import quote

# What clients take for the end of a name, an escape or a folder, and control characters.
_UNSAFE = re.compile(r'["\\/%;\x00-\x1f\x7f-\x9f]')


def download_headers(name: str) -> dict[str, str]:
    """Name the file in both ways that RFC 6266 has.

    curl reads only `filename`, and keeps its bytes as they are. So that has the name in UTF-8 too.
    """
    plain = _UNSAFE.sub("_", name).encode().decode("latin-1")  # headers are sent as Latin-1
    disposition = f'attachment; filename="{plain}"'
    if plain != name:
        disposition += f"; filename*=utf-8''{quote(name, safe='')}"
    return {
        "Content-Disposition": disposition,
        "X-Content-Type-Options": "nosniff",
        "Content-Security-Policy": "sandbox",
    }
