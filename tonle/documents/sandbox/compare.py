"""The process that compares a message file with the record of its last translation.

It says what is out of date. It then reads where the new translation is, and writes the record of that.
"""

from dataclasses import replace

import msgspec

from tonle.documents import formats
from tonle.documents.catalogues.keyed.catalogue import KeyedCatalogue
from tonle.documents.catalogues.keyed.changes import Changes, Origins
from tonle.documents.sandbox.capped import Accepted, answer, capped, read_request
from tonle.documents.sandbox.comparison import Compared, CompareRequest, RecordRequest
from tonle.errors import Unreadable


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


def _compare(source: KeyedCatalogue, request: CompareRequest) -> None:
    changes = Changes(source, _read_origins(request))
    previous = source.previous()
    outdated = changes.empty_outdated(previous) if previous else 0
    if previous and changes.has_emptied:
        request.updated.write_bytes(previous.encode())
    answer(Compared(is_messages=True, is_keyed=True, outdated=outdated, warnings=list(source.document.warnings)))

    record = read_request(RecordRequest)
    result = type(source)(replace(source.document, path=record.result, previous=None))
    origins = msgspec.json.encode(changes.origins_of(result), order="sorted")
    record.origins.write_bytes(origins.replace(b"],", b"],\n"))  # a message a line, so that git can merge it
    answer(Accepted())


def main() -> None:
    request = read_request(CompareRequest)
    with capped(request.document):
        formats.check(replace(request.document, previous=None))
        found = formats.recognize(request.document)
        if kind := getattr(formats.module_of(found), "Catalogue", None):
            _compare(kind(request.document), request)
        else:
            answer(Compared(found.messages))


if __name__ == "__main__":
    main()
