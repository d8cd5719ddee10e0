"""Which language a text is in: by its script where that settles it, and otherwise by its words.

`languages` are those of the loaded models. They are favoured, but a text that is clearly in another gets its own.
"""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import islice, starmap
from operator import itemgetter

from tonle.text.language import evidence, likelihoods
from tonle.text.scripts import has_words, is_all_in, main_scripts, script_of

Ranking = list[tuple[str, float]]  # languages, the best first, each with a confidence from 0 to 1

# These three are judgements. They bound the time that detection takes, however large the input.
_SAMPLE_LENGTH = 400  # characters
_MAX_SAMPLES = 32  # read from one list or document
_MAX_DRAWS = 32 * _MAX_SAMPLES  # looked at to find those, since most of a table may have no words
# These two are judgements too.
_UNLOADED_HANDICAP = 15.0  # in a ranking, so that a hundred unlikely languages do not drain a label's confidence
_LEAST_CONFIDENCE = 0.01  # of a language in the ranking that callers see


def warm(languages: tuple[str, ...]) -> None:
    """Load py3langid now if two of the languages share a script. Otherwise the first doubtful text loads it."""
    share_a_script = len(_by_script(languages)) < len(set(languages))
    if share_a_script or len(_candidates("漢", languages)) > 1:  # Chinese, Japanese and Korean share only Han
        likelihoods.scores("a", languages)


def identify(text: str, languages: tuple[str, ...]) -> Ranking:
    """The languages that the text may be in, loaded or not. Empty if it has no words of a known script."""

    def judge(samples: list[str], candidates: tuple[str, ...]) -> Ranking:
        return _open_confidences(" ".join(samples), _language_of_all(samples, candidates, languages), languages)

    ranking = _shares(_grouped([text], languages, _open_candidates), judge)
    return ranking[:1] + [entry for entry in ranking[1:] if entry[1] >= _LEAST_CONFIDENCE]


def rank(text: str, languages: tuple[str, ...]) -> Ranking:
    """Which of these languages the text is in, if it must be in one."""
    groups = _grouped([text], languages, _candidates)
    return _shares(groups, lambda samples, candidates: _confidences(" ".join(samples), candidates))


def choose(texts: Iterable[str], languages: tuple[str, ...]) -> str:
    """The main language of a list or a document, loaded or not."""
    lengths: Counter[str] = Counter()
    for candidates, samples in _grouped(list(texts), languages, _open_candidates).items():
        lengths[_language_of_all(samples, candidates, languages)] += sum(map(len, samples))
    return max(lengths, key=lengths.__getitem__, default=languages[0])


def language_of(sentence: str, assumed: str, languages: tuple[str, ...], trust: bool) -> str | None:
    """The language of one sentence, loaded or not, in a text that is assumed to be in `assumed`.

    Another script overrules the assumption, and without `trust` so does clear evidence from the words.
    None if the sentence is in a script of no known language.
    """
    script = script_of(assumed)
    sample = sentence[:_SAMPLE_LENGTH]
    if is_all_in(sentence, script):
        loaded = _by_script(languages).get(script, ())
    elif has_words(sample):
        loaded = _candidates(sample, languages)
        if assumed not in loaded and not main_scripts(sample, [script]):
            candidates = _open_candidates(sample, languages)
            return _language_of_all([sample], candidates, languages) if candidates else None
    else:
        return assumed
    return assumed if trust else evidence.overrule([sample], assumed, loaded)


def leaning(sentence: str, unread: str, languages: tuple[str, ...]) -> str:
    """What to assume of a sentence in a text whose language no model reads: any of `languages` that fits it better.

    An English label in a French list is so translated, on evidence that would be too weak to keep a text.
    """
    sample = sentence[:_SAMPLE_LENGTH]
    loaded = _by_script(languages).get(script_of(unread), ())
    if not loaded:
        return unread
    best = _likeliest(sample, loaded)
    return best if evidence.leans_to(sample, best, unread) else unread


def _language_of_all(samples: list[str], candidates: tuple[str, ...], languages: tuple[str, ...]) -> str:
    """The one language of samples in one script."""
    likeliest = _likeliest(" ".join(samples), candidates)
    loaded = candidates if likeliest in languages else ()
    return evidence.overrule(samples, likeliest, loaded)


def _likeliest(text: str, candidates: tuple[str, ...]) -> str:
    language, _ = _confidences(text, candidates)[0]
    return language


def _grouped(
    texts: list[str], languages: tuple[str, ...], candidates_of: Callable[[str, tuple[str, ...]], tuple[str, ...]]
) -> dict[tuple[str, ...], list[str]]:
    """Samples of the texts, by the languages that their script allows."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for sample in _samples(texts):
        if candidates := candidates_of(sample, languages):
            groups.setdefault(candidates, []).append(sample)
    return groups


def _shares(
    groups: dict[tuple[str, ...], list[str]], judge: Callable[[list[str], tuple[str, ...]], Ranking]
) -> Ranking:
    """Rank the languages of all the groups. Each group's samples are judged together, and weigh by their length."""
    lengths = {candidates: sum(map(len, samples)) for candidates, samples in groups.items()}
    total_length = sum(lengths.values())
    shares: dict[str, float] = {}
    for candidates, samples in groups.items():
        for language, confidence in judge(samples, candidates):
            share = confidence * lengths[candidates] / total_length
            shares[language] = min(1.0, shares.get(language, 0.0) + share)
    return _best_first(shares)


def _samples(texts: list[str]) -> Iterable[str]:
    """Stretches that have words, from all over the texts."""
    places = [(text, start) for text in texts for start in range(0, len(text), _SAMPLE_LENGTH)]
    if len(places) > _MAX_SAMPLES:  # drawn by lot, because an even stride can fall on one column of a table
        places = random.Random(0).sample(places, min(len(places), _MAX_DRAWS))
    return islice(filter(has_words, starmap(_sample, places)), _MAX_SAMPLES)


def _sample(text: str, start: int) -> str:
    """A text's last sample reaches back, since a scrap would tell little."""
    end = min(start + _SAMPLE_LENGTH, len(text))
    return text[max(end - _SAMPLE_LENGTH, 0) : end]


@lru_cache(maxsize=64)  # a text is read as a whole, and again as a sentence
def _candidates(text: str, languages: tuple[str, ...]) -> tuple[str, ...]:
    """Those of the languages whose script the text is written in."""
    by_script = _by_script(languages)
    if "Latn" in by_script and is_all_in(text, "Latn"):
        return by_script["Latn"]
    scripts = main_scripts(text, by_script)
    if len(scripts) == 1:
        return by_script.get(scripts[0], ())
    return tuple(language for language in languages if script_of(language) in scripts)


def _open_candidates(text: str, languages: tuple[str, ...]) -> tuple[str, ...]:
    """The loaded languages of the text's script, or else those that are most used in it."""
    if loaded := _candidates(text, languages):
        return loaded
    if main_scripts(text, ["Latn"]):
        return ("en",)  # as where a model reads it, since so many labels are English
    return _candidates(text, likelihoods.WIDELY_USED)


@lru_cache(maxsize=256)
def _by_script(languages: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    by_script: dict[str, tuple[str, ...]] = {}
    for language in dict.fromkeys(languages):
        script = script_of(language)
        by_script[script] = (*by_script.get(script, ()), language)
    return by_script


def _confidences(text: str, candidates: tuple[str, ...]) -> Ranking:
    """The candidates, with confidences that add up to 1."""
    if len(candidates) == 1:
        return [(candidates[0], 1.0)]
    scores = likelihoods.scores(text, candidates)
    scores[candidates[0]] += likelihoods.HEAD_START
    return _as_confidences(scores, text)


def _open_confidences(text: str, chosen: str, languages: tuple[str, ...]) -> Ranking:
    """The chosen language and then the others of its script, with confidences that add up to 1."""
    loaded = _candidates(text[:_SAMPLE_LENGTH], languages)
    unloaded = _by_script(likelihoods.others_than((chosen, *loaded))).get(script_of(chosen), ())
    if not unloaded and len(loaded) <= 1:
        return [(chosen, 1.0)]
    scores = likelihoods.scores(text, (chosen, *loaded))
    for language, score in likelihoods.scores(text, unloaded).items():
        scores[language] = score - (_UNLOADED_HANDICAP if chosen in loaded else evidence.LESS_USED_HANDICAP)
    scores[chosen] = max(scores[chosen] + likelihoods.HEAD_START, *scores.values())
    return _as_confidences(scores, text)


def _as_confidences(scores: dict[str, float], text: str) -> Ranking:
    best = max(scores.values())
    # Features overlap, so raw scores are overconfident, and more so the longer the text.
    temperature = math.sqrt(len(text))
    odds = {language: math.exp((score - best) / temperature) for language, score in scores.items()}
    total = sum(odds.values())
    return _best_first({language: odds[language] / total for language in odds})


def _best_first(confidences: dict[str, float]) -> Ranking:
    return sorted(confidences.items(), key=itemgetter(1), reverse=True)
