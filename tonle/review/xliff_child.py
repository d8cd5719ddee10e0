"""The process that reads the XLIFF which a translator sends back, and writes its units as JSON Lines."""

from collections.abc import Iterator

import msgspec

from tonle.documents.catalogues.xliff.file import XliffFile, is_version_2
from tonle.documents.catalogues.xliff.segments import state_of
from tonle.documents.document import Document
from tonle.documents.io.elements import Element, child, name_of
from tonle.documents.sandbox.capped import Accepted, answer, capped, read_request
from tonle.errors import Unreadable
from tonle.review.xliff_units import CONTROL_ID, ReturnedUnit, ReturnRequest

_APPROVED_STATES = ("signed-off", "final")
# Tools may write a pair or a lone tag in any of XLIFF's ways.
_OPENING = ("bx", "bpt")
_CLOSING = ("ex", "ept")
_ALONE = ("x", "ph", "it")
_LONGEST_ID = 100  # A judgement: far longer than ours


def units_in(document: Document) -> Iterator[ReturnedUnit]:
    root = XliffFile(document).root
    if is_version_2(root):
        raise Unreadable(f"{document.name} is XLIFF 2. Send back the file as it was downloaded, in XLIFF 1.2.")
    for unit in root.iter("{*}trans-unit"):
        is_approved = unit.get("approved") == "yes" or state_of(unit) in _APPROVED_STATES
        source = _with_markers(child(unit, "source"))
        yield ReturnedUnit(unit.get("id", "")[:_LONGEST_ID], source, _with_markers(child(unit, "target")), is_approved)


def _with_markers(element: Element | None) -> str:
    if element is None:
        return ""
    parts = [element.text or ""]
    for inner in element:
        parts += (_inline(inner) if isinstance(inner.tag, str) else "", inner.tail or "")
    return "".join(parts)


def _inline(element: Element) -> str:
    name = name_of(element)
    id = element.get("id", "")
    if control := CONTROL_ID.fullmatch(id):
        return chr(int(control["code"], 16))
    if name == "g":
        return f"<{id}>{_with_markers(element)}</{id}>"
    if name in _OPENING:
        return f"<{id}>"
    if name in _CLOSING:
        return f"</{id}>"
    if name in _ALONE:
        return f"<{id}/>"
    is_deleted = element.get("mtype", "").endswith("deleted")  # a tracked change
    return "" if is_deleted else _with_markers(element)


def main() -> None:
    request = read_request(ReturnRequest)
    with capped(request.document):
        with request.units.open("wb") as out:
            out.writelines(msgspec.json.encode(unit) + b"\n" for unit in units_in(request.document))
        answer(Accepted())


if __name__ == "__main__":
    main()
