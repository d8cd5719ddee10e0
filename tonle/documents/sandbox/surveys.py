"""What the client and the child in `survey.py` say to each other."""

from pathlib import Path

from msgspec import Struct

from tonle.documents.document import Document


class SurveyRequest(Struct, tag=True):
    document: Document


class Survey(Struct, tag=True):
    """What a table holds, and what a job would translate of it."""

    values: dict[str, int] = {}  # for each column by its name, how many of its values were sampled
    chosen: list[str] = []
    texts: list[str] = []  # some of what would be translated, to tell the language by


class MendRequest(Struct, tag=True):
    """For a file that describes a dataset, such as dataset_info.json."""

    document: Document
    mended: Path  # where to write the translation's, if that must differ
