"""One store, as fsspec reaches it. A *key* is a file's path in it, such as bucket/in/a.parquet. Every call blocks."""

import os
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from tonle.errors import BadRequest, TonleError

_URL = re.compile(r"(?:\w+::)*[a-zA-Z][\w+.-]*://")  # s3:// or simplecache::s3://
_LOCAL = re.compile(r"(?:file|local)://")
# Stores in which an upload shows only once it is whole. In others it gets a hidden name first.
_OBJECT_STORES = {"s3", "s3a", "gs", "gcs", "abfs", "abfss", "az", "hf", "memory"}
# What stores call a file's version, or failing that its time, in the order of preference.
_VERSION_FIELDS = ("ETag", "etag", "generation", "blob_id", "LastModified", "last_modified", "mtime", "created")


def is_url(path: str | os.PathLike[str]) -> bool:
    return isinstance(path, str) and bool(_URL.match(path))


def local_path(path: str | os.PathLike[str]) -> Path | None:
    """The file or folder on this machine that a path or a URL names. None if it is elsewhere."""
    if not is_url(path):
        return Path(path)
    scheme = _LOCAL.match(str(path))
    return Path(str(path)[scheme.end() :]) if scheme else None


class Remote:
    def __init__(self, files: Any) -> None:
        self._files = files
        self._protocol = files.protocol if isinstance(files.protocol, str) else files.protocol[0]
        self._host = str(files.storage_options.get("host", ""))
        self.name = f"{self._protocol}@{quote(self._host, safe='')}"  # tells it from other stores, as a file's name

    @classmethod
    def open(cls, url: str, options: Mapping[str, Any] | None) -> tuple[Self, str]:
        """The store of a URL, and the key in it."""
        import fsspec  # slow to import

        # A listing that an earlier run has cached would hide what has changed since.
        settings = {"use_listings_cache": False, **(options or {})}
        protocol = url.partition("://")[0]
        try:
            files, path = fsspec.url_to_fs(url, **settings)
        except ImportError as error:
            remedy = "Install Tonle with its extra: pip install '.[s3]'" if protocol in ("s3", "s3a") else error
            raise BadRequest(f"{protocol}:// needs a package that is not installed. {remedy}") from None
        except Exception as error:
            raise BadRequest(f"Cannot open {protocol}:// ({error}). Check the URL and `storage_options`.") from None
        key = path.strip("/")
        if key and {"", ".", ".."} & set(key.split("/")):
            raise BadRequest(f"Give a plain path after {protocol}://, without //, /./ or /../. Download a web page.")
        return cls(files), key

    def url(self, key: str) -> str:
        """It has no password, even if the URL that was given had one."""
        return f"{self._protocol}://{self._host}{'/' if self._host else ''}{key}"

    def list(self, key: str) -> dict[str, str | None]:
        """The version of each file in a folder, or of a lone file, by its key."""
        with self._trying("list", key):
            try:
                found = self._files.find(self._path(key), detail=True)
            except FileNotFoundError:
                found = {}
        files = {name: info for name, info in found.items() if info.get("type") != "directory"}
        # A name that ends with a slash only marks a folder.
        return {name.lstrip("/"): _version_in(info) for name, info in files.items() if not name.endswith("/")}

    def is_folder(self, key: str) -> bool:
        with self._trying("reach", key):
            return bool(self._files.isdir(self._path(key)))

    def version(self, key: str) -> str | None:
        with self._trying("reach", key), suppress(FileNotFoundError):
            return _version_in(self._files.info(self._path(key)))
        return None

    def read_start(self, key: str, size: int) -> bytes:
        with self._trying("read", key), self._files.open(self._path(key), "rb", cache_type="none") as file:
            return bytes(file.read(size))

    def download(self, key: str, path: Path) -> bool:
        """Say whether the file was there."""
        with self._trying("read", key):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                self._files.get_file(self._path(key), str(path))
            except FileNotFoundError:
                path.unlink(missing_ok=True)
                return False
        return True

    def upload(self, path: Path, key: str) -> None:
        """Write a file, so that it is either whole or not there."""
        with self._trying("write", key):
            if self._protocol in _OBJECT_STORES:
                self._files.put_file(str(path), self._path(key))
                return
            folder = self._path(key.rpartition("/")[0])
            partial = f"{folder}/.tonle-{secrets.token_hex(8)}"
            self._files.makedirs(folder, exist_ok=True)
            self._files.put_file(str(path), partial)
            self._files.mv(partial, self._path(key))

    def remove(self, key: str) -> None:
        with self._trying("remove", key), suppress(FileNotFoundError):
            self._files.rm_file(self._path(key))

    def _path(self, key: str) -> str:
        return f"{'/' if self._host else self._files.root_marker}{key}"

    @contextmanager
    def _trying(self, action: str, key: str) -> Iterator[None]:
        """Each store's library has errors of its own, with no common class."""
        try:
            yield
        except Exception as error:
            cause = str(error) or type(error).__name__
            raise TonleError(
                f"Cannot {action} {self.url(key)} ({cause}). Check the URL, the endpoint and your credentials."
            ) from error


def _version_in(info: Mapping[str, Any]) -> str | None:
    version = next((info[field] for field in _VERSION_FIELDS if info.get(field)), None)
    if not version:
        return None
    unquoted = str(version).strip('"')  # some servers quote an ETag only outside listings
    return f"{info.get('size')} {unquoted}"
