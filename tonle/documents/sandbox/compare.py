"""The process that compares message files with the records of their last translations.

For each, it says what is out of date. It then reads where the new translation is, and writes the record of that.
"""

from dataclasses import replace
from typing import Any

import msgspec

from tonle.documents import formats
from tonle.documents.catalogues.keyed.catalogue import KeyedCatalogue
from tonle.documents.catalogues.keyed.changes import Changes
from tonle.documents.catalogues.keyed.origins import Origins
from tonle.documents.sandbox.capped import Accepted, answer, capped, read_next_request, read_request
from tonle.documents.sandbox.comparison import Compared, CompareRequest, RecordRequest
from tonle.errors import Unreadable

_Request: Any = CompareRequest | RecordRequest


def _read_origins(request: CompareRequest) -> Origins:
    if not request.origins:
        return {}
    try:
        return msgspec.json.decode(request.origins.read_bytes(), type=Origins)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise Unreadable(
            f"{request.origins}, which records what {request.document.name} said when it was last translated, is "
            "damaged. Restore it, or delete it to keep every translation as it is."
        ) from None


def _compare(request: CompareRequest) -> tuple[KeyedCatalogue, Changes] | None:
    """Answer a request. For a keyed file, give what its record is later made from."""
    formats.check(replace(request.document, previous=None))
    found = formats.recognize(request.document)
    kind = getattr(formats.module_of(found), "Catalogue", None)
    if not kind:
        answer(Compared(found.messages))
        return None
    source = kind(request.document)
    changes = Changes(source, _read_origins(request))
    previous = source.previous()
    outdated = changes.empty_outdated(previous) if previous else 0
    if previous and changes.has_changed_previous:
        request.updated.write_bytes(previous.encode())
    answer(Compared(is_messages=True, is_keyed=True, outdated=outdated, warnings=list(source.document.warnings)))
    return source, changes


def _record(request: RecordRequest, source: KeyedCatalogue, changes: Changes) -> None:
    result = type(source)(replace(source.document, path=request.result, previous=None, encoding=None))
    origins = msgspec.json.encode(changes.origins_of(result), order="sorted")
    request.origins.write_bytes(origins.replace(b"],", b"],\n"))  # a message a line, so that git can merge it
    answer(Accepted())


def main() -> None:
    request = read_request(CompareRequest)
    while True:  # until it is killed
        compared = None
        with capped(request.document):
            compared = _compare(request)
        following = read_next_request(_Request)
        if isinstance(following, RecordRequest):
            assert compared
            with capped(request.document):
                _record(following, *compared)
            following = read_next_request(CompareRequest)
        request = following


if __name__ == "__main__":
    main()
