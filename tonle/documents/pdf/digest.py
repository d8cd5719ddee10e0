"""Tells one uploaded file from another."""

import hashlib

from tonle.documents.document import Document


def digest_of(document: Document) -> str:
    with document.path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
