"""Users' files as text.

chardet ranks the encodings, in one call. A stated or declared encoding comes before its answer, unless that is Unicode:
other text is hardly ever valid as UTF-8, whereas a file that is saved again keeps its old declaration.
"""

import codecs
import io
import re
from collections.abc import Callable
from typing import BinaryIO

import chardet

from tonle.charsets import codec_for, declared_label, stated_codec
from tonle.errors import BadRequest

SAVE_AS_UTF8 = "Save it as UTF-8."
STATE_ENCODING = "Save it as UTF-8, or state its encoding with the option `encoding` (--encoding)."
_NOT_TEXT = "{name} is not text in any known encoding. {remedy}"

_WESTERN = "cp1252"
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
_LATIN = ["cp850", "cp1250", "cp1252", "cp1254", "cp1257", "cp1258", "mac-roman"]
_LATIN += ["iso8859-2", "iso8859-4", "iso8859-13"]
_OTHER_SCRIPTS = ["cp866", "cp874", "cp932", "cp949", "cp1251", "cp1253", "cp1255", "cp1256", "koi8-r", "koi8-u"]
_OTHER_SCRIPTS += ["iso8859-5", "iso8859-6", "iso8859-7", "mac-cyrillic"]
_OTHER_SCRIPTS += ["euc_jis_2004", "gb18030", "big5hkscs", "iso2022_jp_2", "iso2022_kr"]
_SIGN_OF_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{2}|\x1b\$")  # a lone byte, as in "3 × 4", makes no word of theirs

# When chardet's scores are too close to go by. Chosen on 3,658 excerpts of real translations and news in 29 encodings.
_WESTERN_TIE = 0.02  # below the best score, within which Windows-1252 is taken, as it is by far the commonest
_WESTERN_RIVAL = 0.5  # the most of the best score that Windows-1252 may otherwise have
_OTHER_RIVAL = 0.95  # and the most that any other reading may have
_LOWEST_SCORE = 0.1

# A judgement: so much text tells encodings apart, and is quick to judge.
_BLOCK_BYTES = 16_384
_SAMPLE_BYTES = 4 * _BLOCK_BYTES
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# Control codes, which chardet takes for binary data, and ASCII that is far from any other text.
_UNTELLING = re.compile(rb"[\a\b\x1a]|\x1b(?![$(])|(?<=[ -~]{80})[ -~]+(?=[ -~]{80})")
_IN_A_WORD = re.compile(rb"[A-Za-z\x80-\xff][\x80-\xff]|[\x80-\xff][A-Za-z]|\x1b\$")
# Windows-1252 that happens to be valid UTF-8: an accented letter and closing punctuation, as in café”…
_WESTERN_WORD_END = re.compile(rb"(?<=[a-z])[\xdf-\xef][\x85\x91-\x97\xa0\xbb]{1,2}(?![\x80-\xbf])")


def decode(data: bytes, name: str, stated: str | None = None, remedy: str = SAVE_AS_UTF8) -> str:
    """A whole file's text, with no byte order mark."""
    encoding = encoding_of(io.BytesIO(data), name, stated, remedy)
    try:
        return data.decode(encoding)
    except UnicodeError:
        raise undecodable(io.BytesIO(data), name, encoding, remedy) from None


def encoding_of(
    file: BinaryIO,
    name: str,
    stated: str | None = None,
    remedy: str = SAVE_AS_UTF8,
    warn: Callable[[str], None] = lambda warning: None,
) -> str:
    """Python's name for a file's encoding. `remedy` ends each refusal, and `warn` is told of a close decision."""
    head = file.read(_BLOCK_BYTES)
    sample = _sample(head, file)
    candidates = _UNICODE + _LATIN + (_OTHER_SCRIPTS if _SIGN_OF_OTHER_SCRIPT.search(sample) else [])
    ranking = chardet.detect_all(
        sample, ignore_threshold=True, compat_names=False, include_encodings=candidates, no_match_encoding=None
    )
    scores = {found["encoding"]: found["confidence"] for found in ranking if found["encoding"]}
    best = next(iter(scores), None)
    if best in _UNICODE:
        return "utf-8" if best == "ascii" else best
    if stated:
        return stated_codec(stated)
    if (declared := codec_for(declared_label(head, name) or "")) and not declared.startswith("utf"):
        return declared
    if not best:
        raise BadRequest(_NOT_TEXT.format(name=name, remedy=remedy))
    if _is_mostly_utf8(sample):
        raise undecodable(file, name, "utf-8", remedy)
    encoding = _unambiguous(scores, sample)
    if not encoding:
        raise BadRequest(f"{name} is not UTF-8, and its encoding is not certain. It may be {best}. {remedy}")
    if sample.decode(encoding, "replace") != sample.decode(best, "replace"):
        warn(f"{name} was read as Windows-1252, but may be in {best}, so check its accented letters. {remedy}")
    return encoding


def undecodable(file: BinaryIO, name: str, encoding: str, remedy: str) -> BadRequest:
    """The refusal of a file with a byte that its encoding does not allow. It reads the file again to find the line."""
    if encoding.endswith(("-le", "-be")):  # with no byte order mark, as which a short binary file may pass
        return BadRequest(_NOT_TEXT.format(name=name, remedy=remedy))
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, "replace")
    line = 1
    while block := text.read(_BLOCK_BYTES):
        before, fault, _ = block.partition("\ufffd")
        line += before.count("\n")
        if fault:
            break
    text.detach()
    shown = encoding.removesuffix("-sig").upper()
    cause = f"{name} is {shown} text, but line {line} has a byte that is not. The file is damaged or mixes encodings."
    return BadRequest(f"{cause} {'Correct that line.' if encoding in _UNICODE else remedy}")


def _sample(head: bytes, file: BinaryIO) -> bytes:
    """The first text that is not ASCII, however far into the file it is, since chardet scores only the start."""
    if b"\0" in head or head.startswith(_BYTE_ORDER_MARKS):
        return head
    block = head
    while block and not _is_telling(block):
        block = file.read(_BLOCK_BYTES)
    lines = (block + file.read(_SAMPLE_BYTES)).splitlines()
    telling = b"".join(b"\n" + line for line in lines if _is_telling(line))
    return _UNTELLING.sub(b" ", telling)


def _is_telling(data: bytes) -> bool:
    return not data.isascii() or b"\x1b$" in data  # after which ASCII stands for Japanese or Korean


def _is_mostly_utf8(sample: bytes) -> bool:
    """Whether it has at least as many UTF-8 characters beyond ASCII as stray bytes."""
    sample = _WESTERN_WORD_END.sub(b"", sample)
    text = sample.decode(errors="ignore")
    characters = len(text) - len(text.encode("ascii", "ignore"))
    return characters >= len(sample) - len(text.encode()) > 0


def _unambiguous(scores: dict[str, float], sample: bytes) -> str | None:
    """The best encoding, if no other reading comes close. Encodings that give the same text are one reading."""
    if not _IN_A_WORD.search(sample.replace(b"\xa0", b" ")):  # only signs and no-break spaces, as in "5 €"
        return _WESTERN
    by_text: dict[str, float] = {}
    for encoding, score in scores.items():
        by_text.setdefault(sample.decode(encoding, "replace"), score)
    best_score, runner_up, *_ = *by_text.values(), 0
    western = by_text.get(sample.decode(_WESTERN, "replace"))
    if western is not None and western >= best_score - _WESTERN_TIE:
        return _WESTERN
    is_ahead = runner_up <= _OTHER_RIVAL * best_score and (western or 0) <= _WESTERN_RIVAL * best_score
    return next(iter(scores)) if is_ahead and best_score >= _LOWEST_SCORE else None
