"""A file in gzip or Zstandard, such as data.jsonl.gz. Its translation is compressed in the same way."""

import gzip
import sys
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path, PurePath
from typing import BinaryIO, cast

from tonle.documents import formats
from tonle.documents.document import Document
from tonle.documents.io.archive import BLOCK_BYTES
from tonle.documents.wrappers.unpacking import Allowance, inner_document, scratch_folder, unpack_once
from tonle.errors import Unreadable
from tonle.text.units.unit import Translate

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_GZIP_LEVEL = 6  # the gzip command's default. Python's is 9, which is slower
_LONGEST_ROW = 1 << 25  # bytes, of the first in JSON Lines that are named .json. A judgement
# Large dumps are made with `zstd --long=31`, which a reader must agree to. Only what is unpacked takes memory.
_, _LARGEST_WINDOW = zstd.DecompressionParameter.window_log_max.bounds()


def check(document: Document) -> None:
    """Refuse a file that is cut short, damaged or too large. Nothing is written."""
    Allowance(document).spend_on(blocks(document))


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with scratch_folder(document) as folder:
        path = unpack_once(allowed_blocks(document), folder)
        inner = inner_document(document, path, _inner_name(document, path))
        formats.check_at_a_glance(inner)
        try:
            with nullcontext(out) if document.collecting else _compressing(document, out) as target:
                formats.rewrite(inner, target, translate)
        finally:  # a survey ends the pass early
            document.chosen_columns = inner.chosen_columns


def blocks(document: Document) -> Iterator[bytes]:
    """The content of all the file's members or frames, unpacked a block at a time."""
    name = document.name
    cut_short = Unreadable(f"{name} is cut short. Download it or compress it again.")
    if not document.path.stat().st_size:
        raise cut_short
    try:
        with _decompressing(document) as file:
            while block := file.read(BLOCK_BYTES):
                yield block
    except EOFError:
        raise cut_short from None
    except (gzip.BadGzipFile, zlib.error, zstd.ZstdError):
        raise Unreadable(
            f"{name} is damaged, or is not compressed as its name says. Download it or compress it again. "
            f"If it is not compressed, take {PurePath(name).suffix} off its name."
        ) from None


def allowed_blocks(document: Document) -> Iterator[bytes]:
    allowance = Allowance(document)
    for block in blocks(document):
        allowance.spend(len(block))
        yield block


def _is_gzip(document: Document) -> bool:
    return document.name.lower().endswith(".gz")


def _decompressing(document: Document) -> gzip.GzipFile | zstd.ZstdFile:
    if _is_gzip(document):
        return gzip.GzipFile(document.path)
    return zstd.ZstdFile(document.path, options={zstd.DecompressionParameter.window_log_max: _LARGEST_WINDOW})


def _compressing(document: Document, out: BinaryIO) -> BinaryIO:
    """A file that compresses into `out`, and leaves that open. It has no name or time, so equal results are equal."""
    if _is_gzip(document):
        return cast(BinaryIO, gzip.GzipFile("", "wb", _GZIP_LEVEL, out, mtime=0))
    return cast(BinaryIO, zstd.ZstdFile(out, "wb", options={zstd.CompressionParameter.checksum_flag: True}))


def _inner_name(document: Document, content: Path) -> str:
    """Corpora's rows can be long, and their shards empty."""
    name = PurePath(PurePath(document.name).stem)
    if name.suffix.lower() != ".json":
        return name.name
    unpacked = replace(document, path=content)
    is_table = not content.stat().st_size or formats.is_json_lines(unpacked, _LONGEST_ROW)
    return name.with_suffix(".jsonl").name if is_table else name.name
