"""Find the sentences of a text, leaving its layout outside them.

A model that is given several sentences at once drops some, so doubtful cases are split.
"""

import re
from collections.abc import Iterator

from tonle.tasks import interruptible
from tonle.text.edits import Span
from tonle.text.segmenting.boundaries import STOPS, is_boundary

_BREAKS = r"\n\r\v\f\x1c-\x1e\x85\u2028\u2029"  # Those of str.splitlines.
_LINE = re.compile(rf"[^{_BREAKS}]+")
_CELL = re.compile(r"[^\t]+")
_BLANK = re.compile(r"[\s\u200b\ufeff]*")
_ONE_PLAIN_SENTENCE = re.compile(
    r"[^\W\d](?!\w{0,4}\u200b? ?[-–/៖។.)])"  # It starts with a letter, but with no list marker: "iv.", "ក-".
    rf"[^{STOPS}{_BREAKS}\t]*+"
    rf"(?<![\s\u200b\ufeff])[{STOPS}]?"  # It ends in at most one stop, and in no space.
)
_KHMER_COUNTER = r"(?: [០-៩]{1,3} (?:\.[០-៩]{1,2}){0,5} | [ក-អ] ) \u200b?"  # ២, ១.២, ក
_COUNTER = rf"(?: {_KHMER_COUNTER} | \d{{1,3}} | [IVX]{{1,5}} | [a-d] )"
_BEFORE_KHMER = r"""(?= [\ \u200b]{0,9} [«“"(]? [ក-ឳ] )"""
_KHMER_MARKER = rf"""
      {_COUNTER} \ ? (?: [-–/] | \.- | /\. ) {_BEFORE_KHMER}                     # ក- 2/ IV- but not ២-៣ or ១/២
    | {_KHMER_COUNTER} (?: [-–/៖។] | \ [.)] ) (?= \u200b? (?: \t | \ \D ) )      # "២- Word", "ក៖ ", "១។ "
    | (?: \(? {_COUNTER} \) | [០-៩]{{1,2}} (?:\.[០-៩]{{1,2}}){{1,5}} \. | [-–+] ) {_BEFORE_KHMER}  # (ក)សៀវភៅ -សៀវភៅ
    | [ក-អ] \. (?= \u200b? [ក-ឳ][ក-៓]{{4}} )                                     # ក.សៀវភៅ but not គ.ស.
"""
_LIST_MARKER = re.compile(
    _KHMER_MARKER
    + r"""| [•◦▪‣●○■□＊・※] | \d{1,3}\.(?=\u200b?[ក-ឳ])            # These need no space after them.
    | (?: [-*+–—] | >{1,9} | \#{1,6} | \[[ xX]\]       # Markdown's bullets, quotations, headings and check boxes.
        | \(? (?: \d{1,3} | [a-zA-Zក-អ] | [ivx]{2,5} | [IVX]{2,5} ) \)   # 1) (a) iv)
        | (?: \d{1,3} (?:\.\d\d?){0,5} | [ivx]{2,5} | [IVX]{2,5} ) \.    # 1. 1.2. iv.
        | \d\d? (?:\.\d\d?){2,5}                       # 1.2.3, but neither 3.5 nor 1.000.000
        | (?!p\.\s\d) [a-zក-អ] \. (?!\s[^\W\d]\.)      # b. but neither "p. 5" nor "z. B."
      ) (?=\u200b?(?:\s|$))""",
    re.VERBOSE,
)
_GAP = r"(?:\u200b?[ \xa0\u202f]){0,3}\u200b?"  # A few spaces, or none.
_ETC = rf"(?: {_GAP} ល {_GAP} ។ )"  # The rest of ។ល។, which is Khmer for "etc."
_ENDING = re.compile(
    rf"""(?P<stop> [{STOPS}]
        (?: (?<=។) (?P<etc>{_ETC}{{1,9}})
          | (?: \u200b? (?!។{_ETC}) [{STOPS}]          # More stops, as in "?!".
              | {_GAP} \.(?!\u200b?\w)                 # Spaced dots, as in ". . ."
            ){{0,99}}
        )
    )
    (?: \u200b? ["'”’»›)\]}}」』）]                    # A closing quote or bracket.
      | \u200b? [“‘«‹*_] (?![\u200b*_]?\w)             # German closes with the quotes that open elsewhere.
      | {_GAP} [»”] (?!\u200b?\w)                      # French and Khmer leave a space before the closing quote.
      | {_GAP} ["'] $
      | \[\d{{1,3}}\]                                  # A footnote.
      | (?<=[.?!]) \ufffc{{1,999}} (?=\s[A-Z])         # Probably a closing tag.
    ){{0,9}}""",
    re.VERBOSE,
)
_CONTEXT = 60  # A judgement: the characters on each side of a stop that hold the word or address beside it.


def split_sentences(text: str, language: str) -> list[Span]:
    """Return the (start, end) of each sentence. White space, line breaks, tabs and list markers lie between them."""
    if _ONE_PLAIN_SENTENCE.fullmatch(text):
        return [(0, len(text))]
    language = language.replace("_", "-").partition("-")[0].lower()
    spans: list[Span] = []
    for line in _LINE.finditer(text):
        start = _skip_blank(text, line.start(), line.end())
        while marker := _LIST_MARKER.match(text, start, line.end()):
            start = _skip_blank(text, marker.end(), line.end())
        for cell in interruptible(_CELL.finditer(text, start, line.end())):
            spans.extend(_sentences(text, cell.start(), cell.end(), language))
    return spans


def _skip_blank(text: str, start: int, end: int) -> int:
    blank = _BLANK.match(text, start, end)
    return blank.end() if blank else start


def _sentences(text: str, start: int, end: int, language: str) -> Iterator[Span]:
    """The sentences of a stretch that has no line break or tab."""
    start = _skip_blank(text, start, end)
    while end > start and (text[end - 1].isspace() or text[end - 1] in "\u200b\ufeff"):
        end -= 1
    straight_quotes = 0
    counted_to = start
    for ending in interruptible(_ENDING.finditer(text, start, end)):
        sentence_end = ending.end()
        next_start = _skip_blank(text, sentence_end, end)
        if next_start == end or ending["etc"] or ending.start() == start:
            continue
        closed = sentence_end > ending.end("stop")
        spaced = bool(text[sentence_end:next_start].strip("\u200b"))
        before = text[max(start, ending.start() - _CONTEXT) : ending.start()].replace("\u200b", "")
        after = text[next_start : min(end, next_start + _CONTEXT)].replace("\u200b", "")
        if not is_boundary(before, ending["stop"], closed, spaced, after, language):
            continue
        if not spaced and text[sentence_end - 1] == '"':  # Only counting tells whether this quote closes or opens.
            straight_quotes += text.count('"', counted_to, sentence_end)
            counted_to = sentence_end
            if straight_quotes % 2:  # It opens the next sentence.
                sentence_end -= 1
                next_start = sentence_end
                if text[sentence_end - 1] == "\u200b":
                    sentence_end -= 1
        yield start, sentence_end
        start = next_start
    if start < end:
        yield start, end
