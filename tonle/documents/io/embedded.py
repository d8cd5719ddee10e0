"""Names what a document holds besides text, such as pictures, since any words in those stay as they were."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from tonle.documents.document import Document

EmbeddedKind = Literal["picture", "object", "imported", "ink", "recording", "control"]

_WARNINGS: dict[EmbeddedKind, str] = {
    "picture": "Pictures left as they were: {count}. Any text in them was not translated. Run scans through OCR first.",
    "object": "Embedded files or objects that were not translated: {count}. Translate each as a file of its own.",
    "imported": "Imported files that were not translated: {count}. Save the document in Word to merge them in.",
    "ink": "Handwritten notes or drawings that were not translated: {count}. Convert the ink to text first.",
    "recording": "Sound or video recordings that were not translated: {count}.",
    "control": "Form controls, such as buttons, whose captions were not translated: {count}.",
}
_KINDS_BY_START_OF_TYPE: dict[str, EmbeddedKind] = {
    "image/": "picture",
    "audio/": "recording",
    "video/": "recording",
    "application/vnd.sun.star.media": "recording",
    "application/vnd.sun.star.oleobject": "object",
    "application/pdf": "object",
    "application/inkml": "ink",
}


def kind_of(media_type: str) -> EmbeddedKind | None:
    """What a part of this type is. None for one that needs no warning, such as a font or a style sheet."""
    for start, kind in _KINDS_BY_START_OF_TYPE.items():
        if media_type.startswith(start):
            return kind
    return None


def warn_of_embedded(document: Document, kinds: Iterable[EmbeddedKind]) -> None:
    """Give one warning for each kind, with how many there are."""
    counts = Counter(kinds)
    for kind, warning in _WARNINGS.items():
        if counts[kind]:
            document.warn(warning.format(count=counts[kind]))
