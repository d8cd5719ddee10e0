"""Mends the mistakes that Tesseract often makes in Khmer."""

import regex

from tonle.documents.pdf.ocr.tesseract import Word, mean_confidence

# Chosen on the benchmark's pages and on Cambodian gazettes.
_SURE_WORD = 0.9  # a confidence below which a word in another script than its page's may be a misreading
_SHORTEST_NAME = 4  # letters. Tesseract is sure of shorter Latin words that are Khmer digits
_MOST_STRAY = 0.1  # Khmer characters for each Latin letter

_ANY_KHMER = regex.compile(r"\p{Khmer}")
LETTER = regex.compile(r"[\u1780-\u17b3]")
_ENDS_IN_KHMER = regex.compile(r"[\u1780-\u17d3]\Z")
_LATIN = regex.compile(r"\p{Latn}")
_STRAY_MARKS = regex.compile(r"^\p{M}+|\u17d2(?![\u1780-\u17b3])|[\u200b-\u200f]")
_DIGITS = regex.compile(r"[0-9០-៩]{2,}")
_LOOKALIKE_DIGITS = str.maketrans("09", "០១")
_COLON_IN_WORD = regex.compile(r"(?<=[\u1780-\u17c5])៖(?=[\u1780-\u17b3])")


def mended(text: str) -> str:
    """A word without marks that have no letter, and with Khmer's own signs for those that look like them."""
    if text.isascii():
        return text
    text = _COLON_IN_WORD.sub("ះ", _STRAY_MARKS.sub("", text))
    return _DIGITS.sub(
        lambda number: number[0] if number[0].isascii() else number[0].translate(_LOOKALIKE_DIGITS), text
    )


def with_full_stops(words: list[Word]) -> list[Word]:
    """The words of a line, with ។ for a plus sign between Khmer words. The older fonts' full stop is read as one."""
    mended = words.copy()
    for index in range(1, len(words)):
        is_before_khmer = index + 1 == len(words) or LETTER.match(words[index + 1].text)
        if words[index].text == "+" and _ENDS_IN_KHMER.search(words[index - 1].text) and is_before_khmer:
            mended[index] = words[index]._replace(text="។")
    return mended


def doubtful_lines(lines: list[list[Word]]) -> list[int]:
    """The lines of a Khmer page that have Latin words which may be Khmer."""
    text = "".join(word.text for line in lines for word in line)
    if len(LETTER.findall(text)) <= len(_LATIN.findall(text)):
        return []
    return [index for index, line in enumerate(lines) if any(map(_is_doubtful, line))]


def lines_with_stray_khmer(lines: list[list[Word]]) -> list[int]:
    """The lines of a page in Latin letters that have doubtful Khmer, as a tick or a smudge is read."""
    text = "".join(word.text for line in lines for word in line)
    if len(_ANY_KHMER.findall(text)) > _MOST_STRAY * len(_LATIN.findall(text)):
        return []
    khmer = ([word for word in line if _ANY_KHMER.search(word.text)] for line in lines)
    return [index for index, words in enumerate(khmer) if words and mean_confidence(words) < _SURE_WORD]


def has_real_latin(lines: list[list[Word]]) -> bool:
    return any(_LATIN.search(word.text) and not _is_doubtful(word) for line in lines for word in line)


def better_reading(first: list[Word], khmer: list[Word], has_latin: bool) -> list[Word]:
    """A line's words, from its first reading and one as Khmer alone. `has_latin` says whether its page has any."""
    latin = [word for word in first if _LATIN.search(word.text)]
    if not khmer or not all(map(_is_doubtful, latin)):
        return first
    rivals = [word for word in khmer if any(word.left < other.right and other.left < word.right for other in latin)]
    return khmer if not has_latin or mean_confidence(rivals) > mean_confidence(latin) else first


def _is_doubtful(word: Word) -> bool:
    letters = len(_LATIN.findall(word.text))
    is_short = letters < _SHORTEST_NAME and not word.text.isupper()
    return letters > 0 and (is_short or word.confidence < _SURE_WORD)
