"""The process that looks inside an uploaded archive, so that a damaged, locked or huge one is refused at once."""

from tonle.documents import formats
from tonle.documents.document import Document
from tonle.documents.sandbox.capped import Accepted, answer, capped, read_request


def main() -> None:
    document = read_request(Document)
    with capped(document):
        formats.check(document)
        answer(Accepted())


if __name__ == "__main__":
    main()
