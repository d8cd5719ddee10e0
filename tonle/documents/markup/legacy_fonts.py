"""Warns of legacy Khmer fonts in a web page. Which text they draw would take a browser to tell."""

import re

from tonle.documents.document import Document
from tonle.text.khmer.legacy_fonts import legacy_family

# The first font in `font-family: "Limon S1", serif` or in `<font face="Limon S1">`.
_FIRST_FONT = re.compile(r"""(?:font-family|face)\s{0,9}[:=]\s{0,9}(?:["']|&quot;){0,2}([\w -]{1,64})""", re.IGNORECASE)


def warn_of_legacy_fonts(document: Document, markup: str) -> None:
    """Name each legacy Khmer font that a page or its styles ask for."""
    for font in dict.fromkeys(_FIRST_FONT.findall(markup)):
        if legacy_family(font):
            document.warn(
                f"Text in the legacy Khmer font {font.strip()} was taken for Latin letters, so its translation is "
                "wrong. Convert it to Unicode, or save the page as .docx, in which Limon is read.",
                "check_file",
            )
