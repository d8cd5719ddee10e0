"""A glossary as one request, or one chunk of a job, uses it: in its language, and up to a limit on what it inserts."""

from tonle.errors import TooLarge
from tonle.glossary.matching import Glossary
from tonle.settings import MB
from tonle.text.edits import Edit

# The bytes of translations that may be inserted. They grow with the text, since the text's size is what a server
# admits requests by. Judgements: they leave room for a table of nothing but acronyms, spelled out in Khmer.
_BYTES_FOR_ANY_TEXT = MB // 4
_BYTES_A_CHARACTER = 16
_MOST_BYTES = 128 * MB


class GlossarySearch:
    def __init__(self, glossary: Glossary, language: str) -> None:
        self._glossary = glossary
        self._language = language
        self._characters = 0
        self._inserted = 0

    def find(self, text: str) -> list[Edit]:
        """The terms in a text, each with its translation. Raises as soon as those of all the texts are too much."""
        self._characters += len(text)
        limit = min(_BYTES_FOR_ANY_TEXT + _BYTES_A_CHARACTER * self._characters, _MOST_BYTES)
        edits = []
        for edit in self._glossary.matches(text, self._language):
            self._inserted += len(edit.text.encode())
            if self._inserted > limit:
                raise TooLarge(
                    f"The glossary would put more than {limit:,} bytes into this text. The limit is "
                    f"{_BYTES_FOR_ANY_TEXT // 1024} KB and {_BYTES_A_CHARACTER} bytes for each character of the text, "
                    f"up to {_MOST_BYTES // MB} MB. Shorten the translation of {text[edit.start : edit.end][:60]!r}."
                )
            edits.append(edit)
        return edits
