"""Writing text so that it stays text in XML, HTML and the formats that borrow their syntax."""

import re

# The character reference for each sign that can be taken for markup.
REFERENCES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;"}

# What XML 1.0 allows nowhere, not even as a reference (its section 2.2), as the inside of a character class.
FORBIDDEN_IN_XML = "\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff"
_FORBIDDEN = re.compile(f"[{FORBIDDEN_IN_XML}]")


def references_for(signs: str) -> dict[str, str]:
    """The references of only these signs."""
    return {sign: REFERENCES[sign] for sign in signs}


def xml_safe(text: str) -> str:
    """The text with a space for each character that XML forbids."""
    return _FORBIDDEN.sub(" ", text)
