"""Whether the words of a text show that it is in another language than was assumed, of the same script.

Labels, names and loan words look foreign in any language, so the assumption stands unless the evidence is clear.
"""

import re
from functools import lru_cache
from typing import NamedTuple

import regex

from tonle.text.language import likelihoods
from tonle.text.scripts import QUOTATION, script_of

# Leads are differences of scores. These were set on gettext catalogues and on NTREX.
_CLEAR_LEAD = 15.0  # for a sentence. Hardly any English message of three words or more has it
_STRONG_LEAD = 45.0  # for a label, or a sentence that may only borrow: "Spaghetti alla carbonara" has 40 in Italian
_LEAD_A_CHARACTER = 0.25  # a judgement, for a long text, where chance parts close relatives
_NATIVE_LEAD = 4.0  # a judgement, for one word, which then belongs to the assumed language
_LISTED_LEAD = 6.0  # of one text, which then counts for a list's being in another language
_LEANING_LEAD = 3.0  # of one text, which then counts against
# The rest are judgements.
LESS_USED_HANDICAP = 5.0
_LEANING_SHARE = 2 / 3  # of a list's texts, for the list to be in their language
_MIXED_SHARE = 0.1  # of a list's texts. If more lean to the assumed language, each must be judged alone
_FEWEST_WORDS = 2  # one word alone may always be a loan
_SENTENCE_WORDS = 4  # with fewer words and no stop, a text is a label
_HEADLINE_WORDS = 7  # with fewer words, a text with capitals throughout is a name
_LONGEST_PARTICLE = 3  # letters, as in "Ludwig Mies van der Rohe"

# Words that only English has. Most must come before a lower-case word, unlike the "the" of "Save the Children".
_ONLY_ENGLISH = re.compile(
    r" (?:[Tt]h(?:e|is|at|ey|eir|ere|an)|and|with|from|[Yy]our?|wh(?:ich|en|at|o)|were|[wc]ould|should|his|its|been"
    r"|(?:can)?not|about|after|into|does) [a-z]"
    r"| (?:of|to|in|for|at|by|is) the | said[ .,]"
)
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*+(?:['’-][\p{L}\p{M}]++)*+")  # "eau", "l'eau", "peut-être"
_PUNCTUATION = "\"'“”„«»()¿¡.,;:!?…،؟।"
_STOP = re.compile(r"(?<!\.)[.!?؟।][\s\"'“”»)]{0,3}\Z")  # not the dots of a label such as "Open..."
_STOP_REACH = 5  # characters: the most that _STOP reads


class _Wording(NamedTuple):
    """The words of a text that tell its language: those outside names, quotations and code."""

    words: list[str]
    is_sentence: bool

    @property
    def text(self) -> str:
        return f" {' '.join(self.words)} "  # py3langid knows how words start and end by the spaces


def overrule(texts: list[str], assumed: str, loaded: tuple[str, ...]) -> str:
    """The language that the texts are clearly in, loaded or not, or else `assumed`. `loaded` share its script."""
    if not _rivals(assumed, loaded):
        return assumed
    if assumed == "en":
        plainly_english = len([text for text in texts if _ONLY_ENGLISH.search(f" {text}")])
        if plainly_english > len(texts) * (1 - _LEANING_SHARE):
            return assumed
    wordings = [wording for wording in map(_wording, texts) if len(wording.words) >= _FEWEST_WORDS]
    if not wordings:
        return assumed
    words = [word for wording in wordings for word in wording.words]
    whole = _Wording(words, any(wording.is_sentence for wording in wordings))
    is_plain_label = not whole.is_sentence and len(words) < _SENTENCE_WORDS and whole.text.isascii()
    if is_plain_label or likelihoods.is_likeliest(whole.text, assumed):
        return assumed
    language = _clear_language(whole, assumed, loaded)
    if language == assumed or len(texts) == 1:
        return language
    leads = [lead(text, language, assumed) for text in texts]
    in_favour = len([each for each in leads if each > _LISTED_LEAD])
    against = len([each for each in leads if each < -_LEANING_LEAD])
    is_all_in_it = in_favour > len(texts) * _LEANING_SHARE and against <= len(texts) * _MIXED_SHARE
    return language if is_all_in_it else assumed


def leans_to(text: str, language: str, other: str) -> bool:
    """Whether a text fits one language better than the other. A scrap of running text, as "UU." is, must do so well."""
    is_scrap = _has_stop(text) and not text.istitle()
    return lead(text, language, other) >= (_LEANING_LEAD if is_scrap else 0)


def lead(text: str, language: str, other: str) -> float:
    """How much likelier the text is in one language than in the other, however few its words are."""
    words = _wording(text).words or _WORD.findall(text)
    scores = likelihoods.scores(_Wording(words, False).text, (language, other))
    return scores[language] - scores[other]


def _clear_language(wording: _Wording, assumed: str, loaded: tuple[str, ...]) -> str:
    """The assumed language, or a loaded one that clearly leads it, or any that clearly leads both."""
    scores = likelihoods.scores(wording.text, (assumed, *loaded))
    best_loaded = max(scores, key=scores.__getitem__)
    handicaps = _rivals(assumed, loaded)
    scores |= likelihoods.scores(wording.text, tuple(handicaps))
    best = max(handicaps, key=lambda language: scores[language] - handicaps[language])
    is_loaded_clear = _is_clear(wording, scores[best_loaded] - scores[assumed], best_loaded, assumed)
    fallback = best_loaded if is_loaded_clear else assumed
    is_best_clear = _is_clear(wording, scores[best] - handicaps[best] - scores[fallback], best, fallback)
    return best if is_best_clear else fallback


def _is_clear(wording: _Wording, its_lead: float, language: str, other: str) -> bool:
    """Whether a language's lead over another is more than labels and loan words can have."""
    if its_lead <= max(_CLEAR_LEAD, _LEAD_A_CHARACTER * len(wording.text)):
        return False
    if its_lead > _STRONG_LEAD:
        return True
    return wording.is_sentence and not any(lead(word, other, language) > _NATIVE_LEAD for word in wording.words)


@lru_cache(maxsize=256)
def _rivals(assumed: str, loaded: tuple[str, ...]) -> dict[str, float]:
    """The other languages of the script, each with its handicap."""
    script = script_of(assumed)
    rivals = {language: 0.0 for language in loaded if language != assumed}
    for language in likelihoods.others_than((assumed, *loaded)):
        if script_of(language) == script:
            rivals[language] = LESS_USED_HANDICAP if language in likelihoods.LESS_USED else 0.0
    return rivals


@lru_cache(maxsize=64)  # a text is read as a whole, and again as a sentence
def _wording(text: str) -> _Wording:
    has_stop = _has_stop(text)
    if has_stop and text.isupper():
        text = text.lower()
    unwrapped = text.strip().lstrip('"“„«(')  # a sentence that is a quotation as a whole still counts
    words = _words(QUOTATION.sub(" ", unwrapped))
    lower_case = [word for word in words[1:] if not word[0].isupper()]
    has_more_than_names = any(len(word) > _LONGEST_PARTICLE for word in lower_case)
    is_sentence = has_stop or (has_more_than_names and len(words) >= _SENTENCE_WORDS)
    opens_with_name = not is_sentence and len(words) > 1 and words[0][0].isupper() and words[1][0].isupper()
    ordinary = lower_case if opens_with_name else words[:1] + lower_case
    if len(ordinary) < _FEWEST_WORDS:
        every_word = _words(text.lower())
        if len(every_word) >= _HEADLINE_WORDS:  # a headline, or a quotation and its speaker's name
            return _Wording(every_word, is_sentence=False)
    return _Wording(ordinary, is_sentence)


def _words(text: str) -> list[str]:
    """The words, without those that are code, such as --force and file.txt."""
    tokens = [token.strip(_PUNCTUATION) for token in text.split()]
    return [token for token in tokens if token.isalpha() or _WORD.fullmatch(token)]


def _has_stop(text: str) -> bool:
    return bool(_STOP.search(text[-_STOP_REACH:]))
