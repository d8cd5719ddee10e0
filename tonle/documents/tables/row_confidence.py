"""The column that says how sure each row's translation is, so that a corpus can be filtered."""

from collections.abc import Iterable

from tonle.documents.document import Document
from tonle.text.units.unit import Translate, Unit

NAME = "confidence"
_DECIMALS = 3  # a judgement: finer than any filter needs


def free_name(taken: Iterable[str]) -> str:
    """`confidence`, or else confidence_2 and so on. Case is no difference, as it is none in SQL."""
    used = {name.strip().casefold() for name in taken}
    name = NAME
    number = 1
    while name in used:
        number += 1
        name = f"{NAME}_{number}"
    return name


class RowConfidence:
    """Watches the translations of one row after another."""

    def __init__(self, document: Document, translate: Translate) -> None:
        self._confidences = document.confidences
        self._translate = translate
        self._weakest: float | None = None
        self.translate = self._watch if document.confidence else translate

    def note(self, confidence: float | None) -> None:
        if confidence is not None and (self._weakest is None or confidence < self._weakest):
            self._weakest = confidence

    def take(self) -> float | None:
        """The lowest confidence since the last call, or None if nothing has been translated."""
        weakest = self._weakest
        self._weakest = None
        return None if weakest is None else round(weakest, _DECIMALS)

    def _watch(self, unit: Unit, where: str) -> Unit:
        translation = self._translate(unit, where)
        confidence = self._confidences.take_weakest()
        needed_nothing = confidence == 1 and translation == unit  # as code does, or text in the target language
        if not needed_nothing:
            self.note(confidence)
        return translation
