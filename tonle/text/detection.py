"""Which language a text is in: by its script where that settles it, and otherwise by py3langid."""

import math
import random
import re
import threading
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import islice
from operator import itemgetter

from tonle.text.scripts import QUOTATION, has_words, is_all_in, main_scripts, script_of

# These three are judgements. They bound the time that detection takes, however large the input.
_SAMPLE_LENGTH = 400  # characters
_MAX_SAMPLES = 32  # read from one list or document
_MAX_DRAWS = 32 * _MAX_SAMPLES  # looked at to find those, since most of a table may have no words
# These two are judgements in py3langid's unit, the logarithm of a likelihood.
_HEAD_START = 7.0  # for the first language, which so wins on weak evidence
_STRONG_LEAD = 30.0  # overrules the assumed language
_FEWEST_WORDS = 4  # A judgement: with fewer ordinary words than this, a text is a label or a name.
_ONLY_ENGLISH = re.compile(r" (?:the|and|that|with|this|from|you|they|which|were|would|said|his|its|their) ")
_loading = threading.Lock()


def warm(languages: tuple[str, ...]) -> None:
    """Do the slow loading now. py3langid is needed only if two of the languages share a script."""
    share_a_script = len(_by_script(languages)) < len(set(languages))
    if share_a_script or len(_candidates("漢", languages)) > 1:  # Chinese, Japanese and Korean share only Han
        _scores("a", languages)


def rank(text: str, languages: tuple[str, ...]) -> list[tuple[str, float]]:
    """The languages that the text may be in, best first, each with a confidence from 0 to 1."""
    return _rank([text], languages)


def choose(texts: Iterable[str], languages: tuple[str, ...]) -> str:
    """The one language of a list or a document."""
    ranking = _rank(list(texts), languages) if len(languages) > 1 else []
    return ranking[0][0] if ranking else languages[0]


def language_of(sentence: str, assumed: str, languages: tuple[str, ...], trust: bool) -> str | None:
    """The language of one sentence, in a text that is assumed to be in `assumed`.

    Another script overrules the assumption, and without `trust` so does strong evidence from the words.
    None if the sentence is in a script that none of the languages uses.
    """
    script = script_of(assumed)
    sample = sentence[:_SAMPLE_LENGTH]
    if is_all_in(sentence, script):
        candidates = _by_script(languages).get(script, ())
    elif has_words(sample):
        candidates = _candidates(sample, languages)
        if assumed not in candidates and not main_scripts(sample, [script]):
            return _likeliest(sample, candidates)
    else:
        return assumed
    if trust or not candidates or candidates == (assumed,):
        return assumed
    if assumed == "en" and _ONLY_ENGLISH.search(sentence):
        return assumed
    return _overrule(sample, assumed, candidates)


def _likeliest(text: str, candidates: tuple[str, ...]) -> str | None:
    if not candidates:
        return None
    language, _ = _confidences(text, candidates)[0]
    return language


def _overrule(sentence: str, assumed: str, candidates: tuple[str, ...]) -> str:
    """The candidate that has a strong lead over `assumed`, or else `assumed`."""
    words = _ordinary_words(sentence)
    if len(words) < _FEWEST_WORDS:
        return assumed
    scores = _scores(" ".join(words), (assumed, *candidates))
    best = max(scores, key=scores.__getitem__)
    lead = scores[best] - scores[assumed]
    return best if lead > _STRONG_LEAD else assumed


def _ordinary_words(sentence: str) -> list[str]:
    """The words outside names and quotations, which say nothing of the sentence around them."""
    unwrapped = sentence.strip().lstrip('"“„«(')  # a sentence that is a quotation as a whole still counts
    words = QUOTATION.sub(" ", unwrapped).split()
    not_names = words[:1] + [word for word in words[1:] if not word[0].isupper()]
    return [word for word in not_names if word[0].isalpha()]


def _rank(texts: list[str], languages: tuple[str, ...]) -> list[tuple[str, float]]:
    """Rank the languages of several texts. Each script's samples are judged together, and weigh by their length."""
    text_by_candidates: dict[tuple[str, ...], str] = {}
    for sample in _samples(texts):
        candidates = _candidates(sample, languages)
        if candidates in text_by_candidates:
            text_by_candidates[candidates] += " " + sample
        elif candidates:
            text_by_candidates[candidates] = sample
    total_length = sum(map(len, text_by_candidates.values()))
    shares: dict[str, float] = {}
    for candidates, text in text_by_candidates.items():
        for language, confidence in _confidences(text, candidates):
            share = confidence * len(text) / total_length
            shares[language] = min(1.0, shares.get(language, 0.0) + share)
    return _best_first(shares)


def _samples(texts: list[str]) -> Iterable[str]:
    """Stretches that have words, from all over the texts."""
    places = [(text, start) for text in texts for start in range(0, len(text), _SAMPLE_LENGTH)]
    if len(places) > _MAX_SAMPLES:  # drawn by lot, because an even stride can fall on one column of a table
        places = random.Random(0).sample(places, min(len(places), _MAX_DRAWS))
    samples = (text[start : start + _SAMPLE_LENGTH] for text, start in places)
    return islice(filter(has_words, samples), _MAX_SAMPLES)


def _candidates(text: str, languages: tuple[str, ...]) -> tuple[str, ...]:
    """Those of the languages whose script the text is written in."""
    by_script = _by_script(languages)
    scripts = main_scripts(text, by_script)
    if len(scripts) == 1:
        return by_script.get(scripts[0], ())
    return tuple(language for language in languages if script_of(language) in scripts)


@lru_cache(maxsize=256)
def _by_script(languages: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    by_script: dict[str, tuple[str, ...]] = {}
    for language in dict.fromkeys(languages):
        script = script_of(language)
        by_script[script] = (*by_script.get(script, ()), language)
    return by_script


def _confidences(text: str, candidates: tuple[str, ...]) -> list[tuple[str, float]]:
    """The candidates, best first, with confidences that add up to 1."""
    if len(candidates) == 1:
        return [(candidates[0], 1.0)]
    scores = _scores(text, candidates)
    scores[candidates[0]] += _HEAD_START
    best = max(scores.values())
    # Features overlap, so raw scores are overconfident, and more so the longer the text.
    temperature = math.sqrt(len(text))
    odds = {language: math.exp((score - best) / temperature) for language, score in scores.items()}
    total = sum(odds.values())
    return _best_first({language: odds[language] / total for language in odds})


def _best_first(confidences: dict[str, float]) -> list[tuple[str, float]]:
    return sorted(confidences.items(), key=itemgetter(1), reverse=True)


def _scores(text: str, languages: tuple[str, ...]) -> dict[str, float]:
    """py3langid's log-likelihood of the text in each language."""
    with _loading:
        ranker = _ranker()
    by_label = dict(ranker(text))  # best first
    if min(by_label.values()) == max(by_label.values()):  # no features: the scores are a huge filler value
        return dict.fromkeys(languages, 0.0)
    # A language that py3langid lacks is likely when the text looks most like none of the others.
    labels = set(map(_label, languages))
    best_of_the_rest = next((score for label, score in by_label.items() if label not in labels), 0.0)
    score_if_lacking = best_of_the_rest - _HEAD_START
    return {language: by_label.get(_label(language), score_if_lacking) for language in languages}


@lru_cache(maxsize=1024)
def _label(language: str) -> str:
    """py3langid's name for a language. It knows each only in its usual script, and has no such name as dv-Latn."""
    base = re.split("[-_]", language)[0]
    in_usual_script = script_of(base)[:3] == script_of(language)[:3]  # Hans and Hant count as one
    return base if in_usual_script else language


@cache
def _ranker() -> Callable[[str], list[tuple[str, float]]]:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE).rank  # type: ignore[no-any-return]
