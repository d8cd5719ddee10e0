"""The glossary of a job, which must outlast the stored glossary that it came from.

A small one is in the job's record. A large one is a file that is stored once, under its digest, and that each of its
jobs has a hard link to. The file system thus counts who still needs it.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from tonle.errors import Unreadable
from tonle.glossary.matching import Glossary, compile_glossary, load_glossary
from tonle.storage.data_folder import names_in, private_folder, write_once
from tonle.storage.jobs.job import Job

_LARGEST_IN_RECORD = 16_384  # bytes. A judgement: a record is read at every request for the job's status


class SharedTerms:
    def __init__(self, folder: Path) -> None:
        self._folder = private_folder(folder)

    def keep(self, terms: dict[str, str] | str, own_file: Path) -> dict[str, str] | str:
        """Give what a record should hold: the terms, or the digest of those that are now in `own_file`."""
        data = msgspec.json.encode(terms)
        if len(data) <= _LARGEST_IN_RECORD:
            return terms
        digest = hashlib.sha256(data).hexdigest()
        try:
            os.link(self._folder / digest, own_file)
        except OSError:  # no job has these terms, or their file can have no more links
            write_once(own_file, data)
            with suppress(FileExistsError):
                os.link(own_file, self._folder / digest)
        return digest

    def remove_unused(self) -> None:
        for name in names_in(self._folder):
            path = self._folder / name
            with suppress(OSError):
                if path.stat().st_nlink == 1:
                    path.unlink()


def glossary_of(job: Job) -> Glossary | None:
    """A job's glossary, compiled."""
    glossary = job.record.glossary
    if isinstance(glossary, str):
        return load_glossary(glossary, lambda: terms_of(job)).compiled
    return compile_glossary(glossary) if glossary else None


def terms_of(job: Job) -> dict[str, str]:
    """A job's terms and their translations."""
    glossary = job.record.glossary
    if isinstance(glossary, dict):
        return glossary
    with suppress(FileNotFoundError):
        data = job.glossary.read_bytes()
        if hashlib.sha256(data).hexdigest() == glossary:
            return msgspec.json.decode(data, type=dict[str, str])
    raise Unreadable("The job's glossary is damaged in the data folder. Upload the file again.")
