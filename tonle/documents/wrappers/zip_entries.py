"""A ZIP's entries as they are stored, so that one can be copied without being unpacked, even if it is damaged.

zipfile reads the directory and writes the records. It cannot copy an entry, or keep a name that is not UTF-8.
"""

import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from functools import partial
from pathlib import Path
from stat import S_ISLNK
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from tonle.documents.io.archive import BLOCK_BYTES, DAMAGE_ERRORS, METHODS
from tonle.errors import Unreadable

# From PKWARE's APPNOTE.TXT, which defines the format.
_LOCAL_HEADER = struct.Struct("<4s22xHH")  # the signature, and the lengths of the name and of the extra fields
_LOCAL_SIGNATURE = b"PK\x03\x04"
_FIELD_HEADER = struct.Struct("<HH")  # of an extra field: its kind and its length
_ZIP64_FIELD = 0x0001  # sizes and the offset, which zipfile writes afresh
_UNICODE_PATH_FIELD = 0x7075  # a second name, which extractors prefer
_BEFORE_UNICODE_PATH = 5  # bytes: a version and a checksum
_SIZES_FOLLOW_FLAG = 1 << 3
_UTF8_FLAG = 1 << 11


class _Header(ZipInfo):
    """An entry's record, whose name is written as these very bytes."""

    stored_name: bytes

    def _encodeFilenameFlags(self) -> tuple[bytes, int]:
        return self.stored_name, self.flag_bits


class Entry:
    def __init__(self, file: ZipFile, info: ZipInfo) -> None:
        self.info = info
        self._file = file
        self.stored_name = info.orig_filename.encode("utf-8" if info.flag_bits & _UTF8_FLAG else "cp437")
        self.name = info.orig_filename
        self._name_encoding = "cp437"
        with suppress(UnicodeDecodeError):  # macOS and Linux write UTF-8 without the flag that says so
            self.name = self.stored_name.decode()
            self._name_encoding = "utf-8"
        self.is_link = S_ISLNK(info.external_attr >> 16)
        self.is_folder = self.name.endswith(("/", "\\"))

    def all_names(self) -> list[str]:
        """Each name under which some program would extract it."""
        local_extra, _ = self._locate()
        fields = [*_fields(self.info.extra), *_fields(local_extra)]
        others = [data[_BEFORE_UNICODE_PATH:] for kind, data in fields if kind == _UNICODE_PATH_FIELD]
        return [self.name, *(name.decode(errors="replace") for name in others)]

    def blocks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """The content, unpacked a block at a time. It is never longer than the directory says."""
        if self.info.compress_type not in METHODS:
            raise Unreadable("It is compressed by another method than Deflate. Make the ZIP with the usual settings.")
        try:
            with self._file.open(self.info) as file:
                while block := file.read(size):
                    yield block
        except DAMAGE_ERRORS as error:
            raise Unreadable("It is damaged. Make the ZIP again.") from error

    def start(self, size: int) -> bytes:
        """The first bytes of the content, or none if it cannot be read."""
        with suppress(Unreadable):
            return next(self.blocks(size), b"")
        return b""

    def copy_to(self, result: ZipFile) -> None:
        local_extra, offset = self._locate()
        _append(result, self._header(), local_extra, self._stored_blocks(offset))

    def write_to(self, result: ZipFile, content: Path, new_name: str | None = None) -> None:
        """Write an entry like this one, with another content. A file beside `content` is used meanwhile."""
        header = self._header()
        local_extra, _ = self._locate()
        if new_name:
            header.stored_name = new_name.encode(self._name_encoding)
            header.extra = _without(_UNICODE_PATH_FIELD, header.extra)
            local_extra = _without(_UNICODE_PATH_FIELD, local_extra)
        header.file_size = content.stat().st_size
        header.CRC = 0
        for block in _blocks_of(content):
            header.CRC = zlib.crc32(block, header.CRC)
        stored = _deflated(content) if header.compress_type == ZIP_DEFLATED else content
        header.compress_size = stored.stat().st_size
        _append(result, header, local_extra, _blocks_of(stored))

    def _header(self) -> _Header:
        header = _Header()
        for name in ZipInfo.__slots__:
            if hasattr(self.info, name):
                setattr(header, name, getattr(self.info, name))
        header.stored_name = self.stored_name
        header.flag_bits &= ~_SIZES_FOLLOW_FLAG
        header.extra = _without(_ZIP64_FIELD, header.extra)
        return header

    def _locate(self) -> tuple[bytes, int]:
        """The extra fields of the header before the data, which have more times, and the offset of the data."""
        offset = self.info.header_offset
        start = self._read(offset, _LOCAL_HEADER.size).ljust(_LOCAL_HEADER.size, b"\0")
        signature, name_length, extra_length = _LOCAL_HEADER.unpack(start)
        if signature != _LOCAL_SIGNATURE:  # it is damaged, and the directory is the best guide
            name_length = len(self.stored_name)
            extra_length = len(self.info.extra)
        offset += _LOCAL_HEADER.size + name_length
        return _without(_ZIP64_FIELD, self._read(offset, extra_length)), offset + extra_length

    def _stored_blocks(self, offset: int) -> Iterator[bytes]:
        """The data as it is stored. Zeros stand for any that is missing, so that later entries are in their places."""
        end = offset + self.info.compress_size
        for start in range(offset, end, BLOCK_BYTES):
            size = min(BLOCK_BYTES, end - start)
            yield self._read(start, size).ljust(size, b"\0")

    def _read(self, offset: int, size: int) -> bytes:
        assert self._file.fp
        try:
            self._file.fp.seek(offset)
        except (OSError, OverflowError, ValueError):  # no file has such an offset
            return b""
        return self._file.fp.read(size)


def new_zip(out: BinaryIO, like: ZipFile) -> ZipFile:
    result = ZipFile(out, "w")
    result.comment = like.comment
    return result


def _append(result: ZipFile, header: _Header, local_extra: bytes, data: Iterable[bytes]) -> None:
    assert result.fp
    header.header_offset = result.fp.tell()
    local_header = copy(header)
    local_header.extra = local_extra
    result.fp.write(local_header.FileHeader())
    for block in data:
        result.fp.write(block)
    result.filelist.append(header)
    result.start_dir = result.fp.tell()


def _fields(extra: bytes) -> Iterator[tuple[int, bytes]]:
    """The kind and the data of each extra field."""
    start = 0
    while start + _FIELD_HEADER.size <= len(extra):
        kind, length = _FIELD_HEADER.unpack_from(extra, start)
        start += _FIELD_HEADER.size
        yield kind, extra[start : start + length]
        start += length


def _without(unwanted: int, extra: bytes) -> bytes:
    return b"".join(_FIELD_HEADER.pack(kind, len(data)) + data for kind, data in _fields(extra) if kind != unwanted)


def _blocks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, BLOCK_BYTES), b"")


def _deflated(path: Path) -> Path:
    deflated = path.with_suffix(".deflated")
    compressor = zlib.compressobj(wbits=-zlib.MAX_WBITS)  # negative for no header, as a ZIP has it
    with deflated.open("wb") as file:
        file.writelines(map(compressor.compress, _blocks_of(path)))
        file.write(compressor.flush())
    return deflated
