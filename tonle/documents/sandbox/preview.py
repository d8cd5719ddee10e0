"""The process that lists a table's columns, with some of their values, for a person to choose from."""

import io
from contextlib import suppress
from dataclasses import replace

from tonle.documents import formats
from tonle.documents.document import Document
from tonle.documents.io.nowhere import Nowhere
from tonle.documents.sandbox.capped import answer, capped, read_request
from tonle.documents.sandbox.previews import ColumnPreview, Preview
from tonle.errors import Unreadable
from tonle.text.units.passes import recording
from tonle.text.units.unit import Unit


class _Chosen(BaseException):
    """Ends a pass once the columns are known. It passes by a format's handlers of errors."""


def preview(document: Document) -> Preview:
    """Run the first pass of a job, as far as its choice of columns."""
    found = formats.check(document)
    holds_several = found.wrapper and found.archive
    examples: dict[str, list[str]] = {}
    document = replace(document, collecting=True, column_examples=examples)

    def note(unit: Unit, where: str) -> None:
        if examples and not holds_several:
            raise _Chosen

    try:
        with suppress(_Chosen):
            formats.rewrite(document, io.BufferedWriter(Nowhere()), recording(note))
    except Unreadable:
        if not examples:  # or else it may only ask that a person choose
            raise
    chosen = set(document.chosen_columns)
    columns = [ColumnPreview(name, values, name in chosen) for name, values in examples.items()]
    return Preview(columns, list(document.warnings))


def main() -> None:
    document = read_request(Document)
    with capped(document):
        answer(preview(document))


if __name__ == "__main__":
    main()
