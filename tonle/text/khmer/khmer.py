"""Khmer words: finding them in running text, and joining them up again."""

import string
from itertools import accumulate, pairwise

import regex

ZERO_WIDTH_SPACE = "\u200b"
LETTER = r"[\u1780-\u17d3\u17d7\u17dc\u17dd]"

# khmercut breaks these at their separators, and a model then reads two numbers. A match starts at the first digit,
# which is quick to find. Latin letters before it, as in X១, belong to the number too.
_NUMBER = regex.compile(r"\d+(?:[.,:/]\d+)*")
_LATIN_LETTERS = frozenset(string.ascii_letters)
_SEGMENTATION_SPACE = regex.compile(  # It starts with the space, which is quick to find, and only then looks behind.
    rf"""\ (?: (?<={LETTER}\ )(?={LETTER})
             | (?=[។៕៖,.;:!?%)\]»”…](?!\w*[A-Za-z]))  # but not before .com or %s
             | (?<=[(\[«“]\ )
             | (?<=\d\ ?\.\ )(?=\d)  # 47. 7
             | (?<=\d\ ?:\ )(?=\d\d\b)  # 5: 30
             | (?<=\b[A-Za-z]\ ?\.\ )(?=[A-Za-z](?![A-Za-z\d]))  # U. N. but not J. Smith
             | (?<=។\ )(?=ល\ ?។)  # ។ ល ។
           )""",
    regex.VERBOSE,
)
_LATIN_PUNCTUATION = str.maketrans("។៕៖", "..:")
_STRAIGHT_QUOTATION = regex.compile(r'" ?([^"]*?) ?"')


def with_latin_punctuation(text: str) -> str:
    """The text with full stops and colons for Khmer's own. Positions stay the same."""
    return text.translate(_LATIN_PUNCTUATION)


def cut_words(texts: list[str]) -> list[list[str]]:
    """Return for each text exactly the words that `khmercut.tokenize` gives."""
    from tonle.text.khmer.cutting.cutter import shared_cutter  # imports NumPy, which is slow

    return shared_cutter().cut(texts)


def words(text: str) -> list[str]:
    """Cut a sentence into words and spaces which, joined, give it back. Numbers stay whole."""
    return _mend_numbers(text, cut_words([text])[0])


def separate_words(texts: list[str]) -> list[str]:
    """Put one space between the words of each text, as a model trained on segmented Khmer expects."""
    texts = [text.replace(ZERO_WIDTH_SPACE, "") for text in texts]
    words_by_text = map(_mend_numbers, texts, cut_words(texts))
    return [" ".join(" ".join(text_words).split()) for text_words in words_by_text]


def join_words(text: str) -> str:
    """Undo a model's word segmentation, keeping the spaces around numbers and Latin words."""
    text = _SEGMENTATION_SPACE.sub("", text)
    return _STRAIGHT_QUOTATION.sub(r'"\1"', text) if '"' in text else text


def _mend_numbers(text: str, text_words: list[str]) -> list[str]:
    """Join the words that a number is spread over."""
    inside_numbers: set[int] = set()
    for number in _NUMBER.finditer(text):
        start, end = number.span()
        # No word ends between two Latin letters, so only the last of them matters.
        follows_letter = text[start - 1 : start] in _LATIN_LETTERS
        inside_numbers.update(range(start if follows_letter else start + 1, end))
    if not inside_numbers or inside_numbers.isdisjoint(accumulate(map(len, text_words))):
        return text_words
    ends = [end for end in accumulate(map(len, text_words), initial=0) if end not in inside_numbers]
    return [text[start:end] for start, end in pairwise(ends)]
