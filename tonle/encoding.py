"""Users' files as text.

In order, an encoding is given by a byte order mark, by the text being UTF-8, by the user, by the file's declaration,
and last by chardet's ranking. UTF-8 comes early because other text is hardly ever valid as UTF-8, whereas a file that
is saved again keeps its old declaration. `python -m benchmarks.encodings` measures the rest.
"""

import codecs
import io
import re
from collections.abc import Callable
from itertools import takewhile
from typing import BinaryIO, NamedTuple

import chardet

from tonle.charsets import codec_for, declared_label, stated_codec
from tonle.errors import BadRequest

SAVE_AS_UTF8 = "Save it as UTF-8."
STATE_ENCODING = "Save it as UTF-8, or state its encoding with the option `encoding` (--encoding)."

_WESTERN = "cp1252"
# UTF-32's come first, since one of them starts as one of UTF-16's does.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
# chardet's candidates. A rare one may win, but does not put a common one in doubt.
_UTF8 = ["ascii", "utf-8"]
_UNMARKED = ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
_LATIN = [_WESTERN, "cp1250", "cp1254", "cp1257", "cp1258", "iso8859-2"]
_RARE_LATIN = ["mac-roman", "cp850", "iso8859-3", "iso8859-4", "iso8859-13", "iso8859-15"]
_EAST_ASIAN = ["cp932", "euc_jis_2004", "iso2022_jp_2", "gb18030", "big5hkscs", "cp949", "iso2022_kr"]
_ALPHABETS = ["cp1251", "koi8-r", "koi8-u", "cp1253", "iso8859-7", "cp1255", "iso8859-8", "cp1256", "cp874"]
_RARE_ALPHABETS = ["mac-cyrillic", "cp855", "cp866", "iso8859-5", "iso8859-6"]
_RARE = {*_RARE_LATIN, *_RARE_ALPHABETS}

# When to trust chardet's scores. These were chosen on 3,658 excerpts of real translations and news in 29 encodings.
_ENOUGH_BYTES = 8  # beyond ASCII, for any encoding but Windows-1252
_ENOUGH_BYTES_IF_RARE = 24
_LOWEST_SCORE = 0.02
_RIVAL_SHARE = 0.95  # of the best score: the most that another reading may have
_WESTERN_RIVAL_SHARE = 0.5  # and the most that Windows-1252 may have, which is by far the commonest
_WESTERN_TIE_SHARE = 0.9  # from which Windows-1252 is taken, with a warning
_WESTERN_TIE_GAP = 0.02  # the same for a text without enough bytes, whose scores are mostly chance

# A judgement: up to 80 kB in all is enough text to tell encodings apart, and is quick to judge.
_BLOCK_BYTES = 16_384
_TELLING_BLOCKS = 4
_CONTEXT_BYTES = 80  # of ASCII on each side of what is not. A judgement: a line of text

# A UTF-8 character is a first byte and up to three of these.
_CONTINUATION_BYTES = range(0x80, 0xC0)
_MOST_CONTINUATION_BYTES = 3
_ASCII_BYTES = bytes(range(0x80))
_ISO_2022_SHIFT = b"\x1b$"  # after which ASCII bytes stand for Japanese or Korean
_LONG_ASCII = re.compile(rb"([ -~]{%d})[ -~]+([ -~]{%d})" % (_CONTEXT_BYTES, _CONTEXT_BYTES))
_WORD_BEYOND_ASCII = re.compile(rb"[\x80-\xff]{3}")  # any text in Cyrillic, Greek, Hebrew, Arabic or Thai has one
# Windows-1252 that happens to be valid UTF-8: an accented letter and closing punctuation, as in café”…
_WESTERN_WORD_END = re.compile(rb"(?<=[a-z])[\xdf-\xef][\x85\x91-\x97\xa0\xbb]{1,2}(?![\x80-\xbf])")
_NO_BREAK_SPACE = b"\xa0"  # in English, chardet takes it for the á of DOS
_HARMLESS_CONTROLS = re.compile(rb"\x1b(?![$(])|[\a\b\x1a]")  # colour codes, bells, overstrikes, DOS's end of file

# An error handler that leaves half of a surrogate pair, which no decoded text has, where decoding failed.
_FAULT = "\udc80"
_MARK_FAULT = "tonle.mark_fault"
codecs.register_error(_MARK_FAULT, lambda error: (_FAULT, error.end))


class _Reading(NamedTuple):
    encoding: str
    score: float
    text: str


def decode(data: bytes, name: str, stated: str | None = None, remedy: str = SAVE_AS_UTF8) -> str:
    """A whole file's text, with no byte order mark."""
    file = io.BytesIO(data)
    encoding = encoding_of(file, name, stated, remedy)
    try:
        return data.decode(encoding)
    except UnicodeError:
        raise undecodable(file, name, encoding, remedy) from None


def encoding_of(
    file: BinaryIO,
    name: str,
    stated: str | None = None,
    remedy: str = SAVE_AS_UTF8,
    warn: Callable[[str], None] | None = None,
) -> str:
    """Python's name for a file's encoding. `remedy` ends each refusal, and `warn` is told of a close decision."""
    head = file.read(_BLOCK_BYTES)
    for mark, marked in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return marked
    sample = _sample(head, file)
    readings = _readings(sample)
    best = readings[0].encoding if readings else None
    if best in _UTF8 and not (stated and b"\0" in sample):  # which may be UTF-16 with few zeros
        return "utf-8"
    if stated:
        return stated_codec(stated)
    label = declared_label(head, name)
    declared = codec_for(label) if label else None
    if declared and not declared.startswith("utf"):  # a file that was Unicode would have been found to be so
        return declared
    if best in _UNMARKED:
        return best
    if not readings:
        raise _not_text(name, remedy)
    if _is_damaged_utf8(sample):
        raise undecodable(file, name, "utf-8", SAVE_AS_UTF8)

    encoding, is_close = _choose(readings, sample)
    if label and not declared and encoding != _WESTERN:
        raise BadRequest(f"{name} declares the encoding {label}, which is not known. {remedy}")
    if not encoding:
        raise BadRequest(
            f"{name} is not UTF-8 and names no other encoding, and its text does not show for certain which it is in. "
            f"The likeliest is {best}. {remedy}"
        )
    if is_close and warn:
        warn(f"{name} was read as Windows-1252, but may be in {best}, so check its accented letters. {remedy}")
    return encoding


def undecodable(file: BinaryIO, name: str, encoding: str, remedy: str) -> BadRequest:
    """The refusal of a file with a byte that its encoding does not allow. It reads the file again to find the line."""
    if encoding in _UNMARKED:  # as which a short binary file may have passed
        return _not_text(name, remedy)
    file.seek(0)
    decoder = codecs.getincrementaldecoder(encoding)(_MARK_FAULT)
    newlines = io.IncrementalNewlineDecoder(decoder, translate=True)
    line = 1
    while block := file.read(_BLOCK_BYTES):
        before, fault, _ = newlines.decode(block).partition(_FAULT)
        line += before.count("\n")
        if fault:
            break
    shown = encoding.removesuffix("-sig").upper()
    cause = f"{name} is {shown} text, but line {line} has a byte that is not. The file is damaged or mixes encodings."
    if shown.startswith("UTF"):
        return BadRequest(f"{cause} Correct that line.")
    return BadRequest(f"{cause} {remedy}")


def _not_text(name: str, remedy: str) -> BadRequest:
    return BadRequest(f"{name} is not text in any known encoding. {remedy}")


def _sample(head: bytes, file: BinaryIO) -> bytes:
    """The first lines that are not ASCII, however far into the file they are. chardet scores only the start."""
    if b"\0" in head:  # UTF-16 has no lines of bytes, and neither has a file that is not text
        return head + _rest_of_character(file)
    blocks: list[bytes] = []
    block = head
    while block and len(blocks) < _TELLING_BLOCKS:
        block += file.readline(_BLOCK_BYTES)
        block += _rest_of_character(file)
        if _is_telling(block):
            blocks.append(block)
        block = file.read(_BLOCK_BYTES)
    lines = [line for line in b"".join(blocks).splitlines() if _is_telling(line)]
    text = b"".join(b"\n" + line for line in lines)  # after a line end, no word is taken for a file's signature
    return _LONG_ASCII.sub(rb"\1\2", _HARMLESS_CONTROLS.sub(b" ", text))


def _is_telling(data: bytes) -> bool:
    return not data.isascii() or _ISO_2022_SHIFT in data


def _rest_of_character(file: BinaryIO) -> bytes:
    following = file.read(_MOST_CONTINUATION_BYTES)
    rest = bytes(takewhile(lambda byte: byte in _CONTINUATION_BYTES, following))
    file.seek(len(rest) - len(following), io.SEEK_CUR)
    return rest


def _readings(sample: bytes) -> list[_Reading]:
    """The encodings that the sample may be in, best first."""
    candidates = _UTF8 + _UNMARKED + _LATIN + _RARE_LATIN + _EAST_ASIAN
    if _WORD_BEYOND_ASCII.search(sample):
        candidates += _ALPHABETS + _RARE_ALPHABETS
    ranking = chardet.detect_all(
        sample, ignore_threshold=True, compat_names=False, include_encodings=candidates, no_match_encoding=None
    )
    return [
        _Reading(found["encoding"], found["confidence"], sample.decode(found["encoding"], "replace"))
        for found in ranking
        if found["encoding"]
    ]


def _is_damaged_utf8(sample: bytes) -> bool:
    """Whether there are at least as many UTF-8 characters beyond ASCII as stray bytes."""
    sample = _WESTERN_WORD_END.sub(b"", sample)
    text = sample.decode(errors="ignore")
    characters = len(text) - len(text.encode("ascii", "ignore"))
    stray_bytes = len(sample) - len(text.encode())
    return characters >= stray_bytes > 0


def _choose(readings: list[_Reading], sample: bytes) -> tuple[str | None, bool]:
    """The encoding to trust, if any, and whether another came close. Those that give the same text are no rivals."""
    best = readings[0]
    western_text = sample.decode(_WESTERN, "replace")
    may_be_western = "\ufffd" not in western_text
    if best.encoding.startswith("iso2022"):  # its shifts leave no doubt
        return best.encoding, False
    if (may_be_western and best.text == western_text) or sample.replace(_NO_BREAK_SPACE, b"").isascii():
        return _WESTERN, False

    rivals = [reading for reading in readings if reading.text != best.text]
    western = max((rival.score for rival in rivals if rival.text == western_text), default=0.0)
    runner_up = max((rival.score for rival in rivals if rival.encoding not in _RARE), default=0.0)
    bytes_beyond_ascii = len(sample.translate(None, _ASCII_BYTES))
    bytes_needed = _ENOUGH_BYTES_IF_RARE if best.encoding in _RARE else _ENOUGH_BYTES
    is_ahead = runner_up <= best.score * _RIVAL_SHARE and western <= best.score * _WESTERN_RIVAL_SHARE
    if bytes_beyond_ascii >= bytes_needed and is_ahead and best.score >= _LOWEST_SCORE:
        return best.encoding, False

    if bytes_beyond_ascii >= _ENOUGH_BYTES or _WORD_BEYOND_ASCII.search(sample):
        is_tie = western > best.score * _WESTERN_TIE_SHARE
    else:
        is_tie = western >= best.score - _WESTERN_TIE_GAP
    return (_WESTERN if may_be_western and is_tie else None), True
