"""The process that looks into a dataset's shards for the client, and mends the files that describe them."""

from typing import Any

from tonle.documents import formats
from tonle.documents.document import Document
from tonle.documents.sandbox.capped import Accepted, answer, capped, read_next_request, read_request
from tonle.documents.sandbox.glance import read_until
from tonle.documents.sandbox.surveys import MendRequest, Survey, SurveyRequest
from tonle.documents.tables.descriptions import mended
from tonle.text.units.unit import Unit, text_of

_Request: Any = SurveyRequest | MendRequest

# As many texts, and as long, as a job tells its language by.
_TEXTS = 64
_TEXT_LENGTH = 400


def _survey(document: Document) -> Survey:
    """Run a table's first pass as far as its first units."""
    texts: list[str] = []

    def has_enough_texts(unit: Unit) -> bool:
        texts.append(text_of(unit)[:_TEXT_LENGTH])
        return len(texts) == _TEXTS

    formats.check_at_a_glance(document)
    read_until(document, has_enough_texts)
    return Survey(document.sampled_values, document.chosen_columns, texts)


def main() -> None:
    request = read_request(_Request)
    while True:  # until it is killed
        with capped(request.document):
            if isinstance(request, SurveyRequest):
                answer(_survey(request.document))
            else:
                if content := mended(request.document):
                    request.mended.write_bytes(content)
                answer(Accepted())
        request = read_next_request(_Request)


if __name__ == "__main__":
    main()
