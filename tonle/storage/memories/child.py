"""The process in which a file of translations is parsed and stored, so that it can exhaust nothing but this process."""

import gc

from tonle.documents.sandbox.capped import answer, capped, read_request
from tonle.errors import Unreadable
from tonle.memory.files.formats import read_file
from tonle.storage.memories.importing import Importer
from tonle.storage.memories.reports import Imported, ImportRequest
from tonle.storage.memories.store import make_memory

# New objects between collections. With Python's 700, each batch of rows is traversed again and again.
_COLLECTION_THRESHOLD = 100_000


def import_file(request: ImportRequest) -> Imported:
    document = request.document
    reading = read_file(document, request.languages)
    folder = request.folder or make_memory(request.scratch, request.name, reading.source, reading.target).folder
    report = Importer(document.name, folder, request.owner_folder, request.scratch).add(reading.pairs)
    if not (report.added or report.replaced or report.unchanged):
        raise Unreadable(f"{document.name} has no translations. To make an empty memory, send no file.")
    report.warnings[:0] = document.warnings
    return Imported(folder.name, report)


def main() -> None:
    request = read_request(ImportRequest)
    gc.set_threshold(_COLLECTION_THRESHOLD)
    with capped(request.document):
        answer(import_file(request))


if __name__ == "__main__":
    main()
