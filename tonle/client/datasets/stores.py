"""Files in object stores, and wherever else fsspec reaches, with the caller's credentials.

Each such file has a *stand-in*: a path in a scratch folder that mirrors the store, so that plans, results and receipts
deal only with local paths. A source's stand-in is empty, and a result's is missing, except while it is held.
"""

import asyncio
import os
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from tonle.client.datasets.remote import Remote, is_url, local_path
from tonle.errors import BadRequest, TonleError
from tonle.storage.leftovers import scratch_folder

T = TypeVar("T")
StorageOptions = Mapping[str, Any] | None

CALLS_AT_ONCE = 10  # the connections that botocore keeps, by default


class Stores:
    """The stores of one run. A local path is its own stand-in."""

    def __init__(
        self, scratch: Path, threads: ThreadPoolExecutor, options: StorageOptions, out_options: StorageOptions
    ) -> None:
        self.scratch = scratch
        self.unusable: dict[str, TonleError] = {}  # sources that can have no stand-in, by URL
        self._threads = threads
        self._options = options
        self._out_options = options if out_options is None else out_options
        self._mirrors: dict[Path, Remote] = {}  # the store that results in each mirror go to
        self._sources: dict[Path, tuple[Remote, str | None]] = {}  # with each one's version
        self._listings: dict[Path, dict[str, str | None]] = {}  # of folders of results, as they were at the start
        self._whole: set[Path] = set()  # sources that stay downloaded
        self._holders: Counter[Path] = Counter()
        self._downloading: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def add_source(self, given: str | os.PathLike[str]) -> Path:
        """The stand-in of a file or a folder to translate."""
        if path := local_path(given):
            return path
        remote, key = await self._call(Remote.open, str(given), self._options)
        versions = await self._call(remote.list, key)
        if not versions:
            raise BadRequest(f"There is no file or folder {remote.url(key)}.")
        mirror = self.scratch / remote.name
        self._mirrors.setdefault(mirror, remote)
        await self._call(self._make_stand_ins, mirror, remote, versions)
        return mirror / key

    def _make_stand_ins(self, mirror: Path, remote: Remote, versions: dict[str, str | None]) -> None:
        for key, version in sorted(versions.items()):
            try:
                if {"", ".", ".."} & set(key.split("/")):
                    raise ValueError("it has //, /./ or /../")
                (mirror / key).parent.mkdir(parents=True, exist_ok=True)
                (mirror / key).touch()
            except (OSError, ValueError) as error:
                cause = getattr(error, "strerror", error)
                self.unusable[remote.url(key)] = BadRequest(f"No file can have this name ({cause}). Rename it.")
            else:
                self._sources[mirror / key] = (remote, version)

    async def add_destination(self, given: str | os.PathLike[str]) -> str:
        """The stand-in of a file or a folder for results. It ends with a slash if it is known to be a folder."""
        text = os.fspath(given)
        if not is_url(text):
            return text
        slash = os.sep if text.endswith("/") else ""
        if path := local_path(text):
            return f"{path}{slash}"
        remote, key = await self._call(Remote.open, text, self._out_options)
        mirror = self.scratch / remote.name
        self._mirrors[mirror] = remote
        is_folder = bool(slash) or await self._call(remote.is_folder, key)
        return f"{mirror / key}{os.sep if is_folder else ''}"

    def keep_sources(self, needed: set[Path | None]) -> None:
        """Remove the other sources' stand-ins. In a folder of results, they would pass for empty results."""
        for path in self._sources.keys() - needed:
            del self._sources[path]
            path.unlink()

    def is_remote(self, path: Path) -> bool:
        return bool(self._mirrors) and path.is_relative_to(self.scratch) and self._mirror_of(path) in self._mirrors

    def is_bucket(self, path: Path) -> bool:
        """Whether a stand-in is at the top of its store, where nothing can be put beside it."""
        return path in self._mirrors or (path.parent in self._mirrors and path.is_dir())

    def name_of(self, path: Path) -> Path | str:
        """What the user calls a file: its URL, or else its path."""
        if not self.is_remote(path):
            return path
        remote, key = self._find(path)
        return remote.url(key)

    def with_names(self, message: str) -> str:
        """A message with URLs in place of stand-ins."""
        for mirror, remote in self._mirrors.items():
            message = message.replace(f"{mirror}{os.sep}", remote.url(""))
        return message

    async def list_results(self, folder: Path) -> None:
        """List a folder of results, so that one call tells which are there."""
        remote, key = self._find(folder)
        self._listings[folder] = await self._call(remote.list, key)

    def results_in(self, folders: set[Path]) -> list[Path]:
        """What these folders of results hold. Those in a store must have been listed."""
        local = [path for folder in folders if not self.is_remote(folder) for path in folder.glob("*")]
        listed = (self._mirror_of(root) / key for root, listing in self._listings.items() for key in listing)
        return local + [path for path in listed if path.parent in folders]

    async def version(self, path: Path) -> str | None:
        """A text that changes whenever the file does. None if the file is missing, or its store does not tell."""
        if not self.is_remote(path):
            return _local_version(path)
        if path in self._sources:
            return self._sources[path][1]
        remote, key = self._find(path)
        return await self._call(remote.version, key)

    async def first_version(self, path: Path) -> str | None:
        """The version that a result had at the start of the run."""
        listing = self._listing_of(path)
        return await self.version(path) if listing is None else listing.get(self._find(path)[1])

    async def download(self, path: Path) -> None:
        """Make a stand-in equal to its file."""
        remote, key = self._find(path)
        is_there = await self._call(remote.download, key, path)
        if path in self._sources and not is_there:
            raise TonleError(f"{remote.url(key)} has been deleted during this run.")

    async def download_record(self, path: Path) -> None:
        """Download a receipt, unless it is local, is here already, or was not listed."""
        if self.is_remote(path) and not path.exists():
            listing = self._listing_of(path)
            if listing is None or self._find(path)[1] in listing:
                await self.download(path)

    def read_start(self, path: Path, size: int) -> bytes:
        """The first bytes of a source. This blocks."""
        if not self.is_remote(path):
            with path.open("rb") as file:
                return file.read(size)
        remote, key = self._find(path)
        return remote.read_start(key, size)

    async def download_for_good(self, path: Path) -> None:
        await self.download(path)
        self._whole.add(path)

    async def upload(self, path: Path) -> None:
        """Make a file equal to its stand-in."""
        if self.is_remote(path):
            remote, key = self._find(path)
            await self._call(remote.upload, path, key)

    async def remove(self, path: Path) -> None:
        if self.is_remote(path):
            remote, key = self._find(path)
            await self._call(remote.remove, key)
        path.unlink(missing_ok=True)

    @asynccontextmanager
    async def holding(self, path: Path | None) -> AsyncIterator[None]:
        """Have a file's content in its stand-in, and free the disk afterwards."""
        if not path or not self.is_remote(path) or path in self._whole:
            yield
            return
        async with self._downloading[path]:
            try:
                if not self._holders[path]:
                    await self.download(path)
            except TonleError:
                self._free(path)
                raise
            self._holders[path] += 1
        try:
            yield
        finally:
            self._holders[path] -= 1
            if not self._holders[path]:
                self._free(path)

    def _free(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        if path in self._sources:
            path.touch()

    def _mirror_of(self, path: Path) -> Path:
        return Path(*path.parts[: len(self.scratch.parts) + 1])

    def _find(self, path: Path) -> tuple[Remote, str]:
        mirror = self._mirror_of(path)
        remote = self._sources[path][0] if path in self._sources else self._mirrors[mirror]
        return remote, "/".join(path.relative_to(mirror).parts)

    def _listing_of(self, path: Path) -> dict[str, str | None] | None:
        return next((listing for folder, listing in self._listings.items() if path.is_relative_to(folder)), None)

    async def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)


@contextmanager
def open_stores(options: StorageOptions = None, out_options: StorageOptions = None) -> Iterator[Stores]:
    """The options are fsspec's. By default the results' store has the same as the sources'."""
    threads = ThreadPoolExecutor(CALLS_AT_ONCE, "stores")  # not asyncio's own, for which Ctrl-C would have to wait
    with scratch_folder() as scratch:
        try:
            yield Stores(scratch, threads, options, out_options)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)


def _local_version(path: Path) -> str | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
