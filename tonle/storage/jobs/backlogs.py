"""Each key's unfinished jobs, and the limits on them.

A job has an empty file OWNER/ID-BYTES until it ends, so that any process counts a backlog by listing one folder.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tonle.errors import Busy, disk_space
from tonle.settings import DocumentLimits
from tonle.storage.data_folder import names_in, private_folder

_RETRY_SECONDS = 10  # a judgement: a few short jobs end in that time
_REMEDY = "Wait until some are done, or cancel some."


class Backlogs:
    def __init__(self, folder: Path, limits: DocumentLimits) -> None:
        self._folder = private_folder(folder)
        self._limits = limits

    def check_room(self, owner: str) -> None:
        """Raise Busy if the owner can add no job, however small."""
        self._check([*self._sizes(owner), 1])

    @contextmanager
    def joining(self, owner: str, id: str, size: int) -> Iterator[None]:
        """Count the job that the block stores, or raise Busy. Counting comes first, so no race can pass a limit."""
        marker = private_folder(self._folder / owner) / f"{id}-{size}"
        with disk_space():
            marker.touch()
        try:
            self._check(self._sizes(owner))
            yield
        except BaseException:
            marker.unlink(missing_ok=True)
            raise

    def remove(self, owner: str, id: str) -> None:
        for name in names_in(self._folder / owner):
            if name.startswith(f"{id}-"):
                (self._folder / owner / name).unlink(missing_ok=True)

    def keep_only(self, counts: Callable[[str], bool]) -> None:
        """Remove every job for whose id `counts` is false."""
        for owner in names_in(self._folder):
            for name in names_in(self._folder / owner):
                if not counts(name.partition("-")[0]):
                    (self._folder / owner / name).unlink(missing_ok=True)

    def _sizes(self, owner: str) -> list[int]:
        """The bytes of each of an owner's jobs."""
        sizes = [name.partition("-")[2] for name in names_in(self._folder / owner)]
        return [int(size) for size in sizes if size.isdecimal()]

    def _check(self, sizes: list[int]) -> None:
        """Refuse the newest of these jobs if they are too many or too large. A lone one has the limit on uploads."""
        most_jobs = self._limits.max_unfinished_jobs
        most_bytes = self._limits.max_unfinished_bytes
        if len(sizes) > most_jobs:
            raise Busy(
                f"This key has reached the limit of {most_jobs} unfinished jobs (--max-unfinished-jobs). {_REMEDY}",
                _RETRY_SECONDS,
            )
        if len(sizes) > 1 and sum(sizes) > most_bytes:
            raise Busy(
                f"With this file, the key's unfinished jobs would pass the limit of {most_bytes} bytes "
                f"(--max-unfinished-bytes). {_REMEDY}",
                _RETRY_SECONDS,
            )
