"""One spelling for all the ways of typing a term.

A text is cut into tokens: words, Khmer clusters, spaces and signs. They have nothing to do with a model's tokenizer.
Tokens that look alike get the same spelling, which keeps their letter case.
"""

import re
import unicodedata

import regex

from tonle.text.khmer import khmer_spelling
from tonle.text.khmer.khmer_spelling import BASE, COENG, MARKS

# A judgement: room for a whole sentence. It also bounds the text that a search compares at each token.
MAX_TERM_LENGTH = 500
# Closes each spelled token, so that "cat" is no prefix of "category".
TOKEN_END = "\0"

# The soft hyphen, Khmer's two inherent vowels, the zero-width characters and the marks of direction.
_INVISIBLE = "\u00ad\u17b4\u17b5\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
_SPACES = " \u00a0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000"
BLANKS = _SPACES + _INVISIBLE

_KHMER_SUBSCRIPT = f"{COENG}[{_INVISIBLE}]*+{BASE}"
_KHMER_MARK = f"[{MARKS}{_INVISIBLE}]"
# "ខ្មែ". It takes in the spaces around it, which makes them optional.
_KHMER_CLUSTER = f"[{BLANKS}]*+{BASE}(?:{_KHMER_SUBSCRIPT}|{_KHMER_MARK})*+[{BLANKS}]*+"

# A letter or a digit of a script that puts spaces between its words.
_WORD_CHARACTER = r"[\w--[\u1780-\u17dd\p{Thai}\p{Lao}\p{Myanmar}\p{Han}\p{Hiragana}\p{Katakana}ʼ]]"
_NEGATION_APOSTROPHE = r"(?<=[nN])['’ʼ](?=[tT]\b)"  # "can" is no word of "can't"
_DIGIT_SEPARATOR = r"(?<=\d)[.,](?=\d)"  # "5" is no word of "2.5"
_WORD_JOINER = f"[{_INVISIBLE}]++|{_NEGATION_APOSTROPHE}|{_DIGIT_SEPARATOR}"
_WORD = f"{_WORD_CHARACTER}++(?:(?:{_WORD_JOINER}){_WORD_CHARACTER}*+)*+"

_GAP = rf"[{BLANKS}]++|\n"
_OTHER_CHARACTER = rf".[\p{{M}}{_INVISIBLE}]*+"  # with its accents: "?", "猫", "ก่"
_TOKEN = regex.compile(f"{_KHMER_CLUSTER}|{_GAP}|{_WORD}|{_OTHER_CHARACTER}", regex.V1 | regex.DOTALL)

# For a token: whether it is a Khmer cluster (`match`), and whether it is one with no space after it (`fullmatch`).
CLUSTER = re.compile(f"[{BLANKS}]*{BASE}")
UNSPACED_CLUSTER = re.compile(f"{CLUSTER.pattern}[^{_SPACES}]*")

_LOOK_ALIKES = str.maketrans(
    dict.fromkeys(_INVISIBLE, "")
    | dict.fromkeys("‘’ʼ", "'")
    | dict.fromkeys("“”", '"')
    | dict.fromkeys("\u2010\u2011", "-")
    | {"\u0326": "\u0327"}  # a comma below and a cedilla: Romanian ș and ş
    | {TOKEN_END: "\n"}  # a line break is in no term
)

# Decomposing a character makes at most four of it, so a longer token is in no term.
_LONGEST_TOKEN = 4 * MAX_TERM_LENGTH
# A judgement: a language's common words, in a few megabytes.
_MOST_CACHED_TOKENS = 50_000
_LONGEST_CACHED_TOKEN = 31

split_tokens = _TOKEN.findall


def spell_term(term: str) -> str:
    """The spelling of a term. It is equal for two terms exactly when no text can tell them apart."""
    return spell_tokens(split_tokens(term.strip(BLANKS)))


def spell_terms(terms: list[str]) -> list[str]:
    """The spellings of terms that have no line breaks. One pass over them all is much faster than one for each."""
    if not terms:
        return []
    lines = "\n".join([term.strip(BLANKS) for term in terms])
    return spell_tokens(split_tokens(lines)).split("\n" + TOKEN_END)


def spell_tokens(tokens: list[str]) -> str:
    """The spellings of the tokens, each closed by TOKEN_END."""
    return TOKEN_END.join(map(spell_token, tokens)) + TOKEN_END


class _SpellingCache(dict[str, str]):
    """Spellings by token. It is a dict because looking up is most of a search."""

    def __missing__(self, token: str) -> str:
        spelled = _spell_new_token(token)
        if len(self) > _MOST_CACHED_TOKENS:
            self.clear()
        if len(token) <= _LONGEST_CACHED_TOKEN:
            self[token] = spelled
        return spelled


spell_token = _SpellingCache().__getitem__


def _spell_new_token(token: str) -> str:
    if token.isascii() and token.isalnum():
        return token
    stripped = token.strip(BLANKS)
    if len(stripped) > _LONGEST_TOKEN:
        return "\n"  # matches nothing. Normalising a pile of accents would take quadratic time
    plain = unicodedata.normalize("NFD", stripped).translate(_LOOK_ALIKES)
    return khmer_spelling.normalize(plain) or " "
