"""Which language a text is in: by its script where that settles it, and otherwise by py3langid."""

import math
import random
import re
import threading
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import islice

from tonle.text.scripts import QUOTATION, carriers, has_words, is_all_in, script_of

_SAMPLE = 400  # characters read from one text
_PIECES = 32  # such samples read from one list or document
# These two are in py3langid's unit, the logarithm of a likelihood.
_HEAD_START = 7.0  # for the first language, which so wins on weak evidence
_STRONG = 30.0  # the lead that overrules the assumed language
_FEWEST_WORDS = 4  # with fewer ordinary words than this, a text is a label or a name
_ONLY_ENGLISH = re.compile(r" (?:the|and|that|with|this|from|you|they|which|were|would|said|his|its|their) ")
_loading = threading.Lock()


def warm(languages: tuple[str, ...]) -> None:
    """Do the slow loading now. py3langid is needed only if two of the languages share a script."""
    if len(_by_script(languages)) < len(set(languages)) or len(_candidates("漢", languages)) > 1:
        _scores("a", languages)


def rank(text: str, languages: tuple[str, ...]) -> list[tuple[str, float]]:
    """The languages that the text may be in, best first, each with a confidence from 0 to 1."""
    return _rank([text], languages)


def choose(texts: Iterable[str], languages: tuple[str, ...]) -> str:
    """The one language of a list or a document."""
    ranking = _rank(list(texts), languages) if len(languages) > 1 else []
    return ranking[0][0] if ranking else languages[0]


def language_of(sentence: str, assumed: str, languages: tuple[str, ...], trust: bool) -> str | None:
    """`assumed`, unless the script or, without `trust`, strong evidence says otherwise. None in a foreign script."""
    script = script_of(assumed)
    if is_all_in(sentence, script):
        rivals = _by_script(languages).get(script, ())
    elif has_words(sample := sentence[:_SAMPLE]):
        rivals = _candidates(sample, languages)
        if assumed not in rivals and not carriers(sample, [script]):
            return _weigh(sample, rivals)[0][0] if rivals else None
    else:
        return assumed
    if trust or rivals in ((), (assumed,)) or (assumed == "en" and _ONLY_ENGLISH.search(sentence)):
        return assumed
    return _overrule(sentence[:_SAMPLE], assumed, rivals)


def _overrule(sentence: str, assumed: str, rivals: tuple[str, ...]) -> str:
    """Names and quotations say nothing of the sentence around them, so only its other words are evidence."""
    words = QUOTATION.sub(" ", sentence.strip().lstrip('"“„«(')).split()
    words = [word for place, word in enumerate(words) if word[0].isalpha() and (not place or not word[0].isupper())]
    if len(words) < _FEWEST_WORDS:
        return assumed
    scores = _scores(" ".join(words), (assumed, *rivals))
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] - scores[assumed] > _STRONG else assumed


def _rank(texts: list[str], languages: tuple[str, ...]) -> list[tuple[str, float]]:
    """Pieces spread over the texts vote for a script by their length, and then for its languages together."""
    places = [(text, start) for text in texts for start in range(0, len(text), _SAMPLE)]
    if len(places) > _PIECES:  # drawn by lot, because an even stride can fall on one column of a table
        places = random.Random(0).sample(places, min(len(places), _PIECES * 32))
    pieces = (text[start : start + _SAMPLE] for text, start in places)
    groups: dict[tuple[str, ...], str] = {}
    for piece in islice(filter(has_words, pieces), _PIECES):
        if rivals := _candidates(piece, languages):
            groups[rivals] = f"{groups[rivals]} {piece}" if rivals in groups else piece
    total = sum(map(len, groups.values()))
    shares: dict[str, float] = {}
    for rivals, text in groups.items():
        for language, confidence in _weigh(text, rivals):
            shares[language] = min(1.0, shares.get(language, 0.0) + confidence * len(text) / total)
    return sorted(shares.items(), key=lambda pair: -pair[1])


def _candidates(text: str, languages: tuple[str, ...]) -> tuple[str, ...]:
    groups = _by_script(languages)
    scripts = carriers(text, groups)
    if len(scripts) == 1:
        return groups.get(scripts[0], ())
    return tuple(language for language in languages if script_of(language) in scripts)


@lru_cache(maxsize=256)
def _by_script(languages: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    scripts = dict.fromkeys(map(script_of, languages))
    return {script: tuple(dict.fromkeys(each for each in languages if script_of(each) == script)) for script in scripts}


def _weigh(text: str, rivals: tuple[str, ...]) -> list[tuple[str, float]]:
    if len(rivals) == 1:
        return [(rivals[0], 1.0)]
    scores = _scores(text, rivals)
    scores[rivals[0]] += _HEAD_START
    best = max(scores.values())
    # Features overlap, so raw scores are overconfident, and more so the longer the text.
    odds = {language: math.exp((score - best) / math.sqrt(len(text))) for language, score in scores.items()}
    total = sum(odds.values())
    return sorted(((language, each / total) for language, each in odds.items()), key=lambda pair: -pair[1])


def _scores(text: str, languages: tuple[str, ...]) -> dict[str, float]:
    with _loading:
        ranker = _ranker()
    known = dict(ranker(text))
    if min(known.values()) == max(known.values()):  # no features: the scores are a huge filler value
        return dict.fromkeys(languages, 0.0)
    scores = {language: known.get(_label(language)) for language in languages}
    # A language that py3langid lacks is likely when the text looks most like none of the others.
    taken = set(map(_label, languages))
    rest = next((score for label, score in known.items() if label not in taken), 0.0) - _HEAD_START
    return {language: rest if score is None else score for language, score in scores.items()}


@lru_cache(maxsize=1024)
def _label(language: str) -> str:
    """py3langid knows a language only in its usual script. Hans and Hant count as one."""
    base = re.split("[-_]", language)[0]
    return base if script_of(base)[:3] == script_of(language)[:3] else language


@cache
def _ranker() -> Callable[[str], list[tuple[str, float]]]:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE).rank  # type: ignore[no-any-return]
