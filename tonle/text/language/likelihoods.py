"""How likely a text is in each language, by py3langid. A score is the logarithm of a likelihood."""

import re
import threading
from functools import cache, lru_cache
from typing import Any

from tonle.text.language.language_codes import match_code
from tonle.text.scripts import script_of

# The languages that detection can name though no model has them. The first of each script is its most used one.
# Left out are py3langid's dialects, creoles and ancient forms, which short texts in their neighbours are taken for.
WIDELY_USED = (
    *("en", "es", "pt", "fr", "de", "it", "nl", "pl", "ro", "tr", "id", "vi", "fil", "sw", "sv", "cs", "hu"),
    *("ru", "uk", "ar", "fa", "ur", "hi", "bn", "zh", "zh-Hant", "ja", "ko", "th", "km", "lo", "my", "el", "he", "am"),
    *("ta", "te", "kn", "ml", "gu", "pa", "or", "si", "hy", "ka", "dz"),
)
LESS_USED = (
    *("af", "az", "bs", "ca", "cy", "da", "eo", "et", "eu", "fi", "fo", "ga", "gd", "gl", "ha", "hr", "ht", "ig", "is"),
    *("jv", "ku", "la", "lb", "lg", "ln", "lt", "lv", "mg", "ms", "mt", "no", "nso", "om", "qu", "rw", "sk", "sl"),
    *("sn", "so", "sq", "st", "tk", "uz", "xh", "yo", "zu"),
    *("ba", "be", "bg", "kk", "ky", "mk", "mn", "sr", "tg", "tt", "ps", "ug", "mr", "ne", "sa", "as"),
)
# A judgement: the first of the languages gets this lead, and so wins on weak evidence.
HEAD_START = 7.0

_OWN_LABELS = {"fil": "tl", "gn": "gug", "ki": "kik", "kok": "gom", "bik": "bcl"}  # where py3langid differs from CLDR
_NAMED = frozenset(WIDELY_USED + LESS_USED)
_loading = threading.Lock()


def scores(text: str, languages: tuple[str, ...]) -> dict[str, float]:
    """The text's score in each of the languages."""
    by_label = _scores_by_label(text)
    labels = _labels(languages)
    # A language that py3langid lacks is likely when the text looks most like none of the others.
    best_of_the_rest = next((score for label, score in by_label.items() if label not in labels), 0.0)
    score_if_lacking = best_of_the_rest - HEAD_START
    return {language: by_label.get(label, score_if_lacking) for language, label in zip(languages, labels, strict=True)}


@lru_cache(maxsize=64)  # a text is judged as a whole, and again as a sentence
def is_likeliest(text: str, language: str) -> bool:
    """Whether no language fits the text better. It costs less than its scores."""
    label, _ = _identifier().classify(text)
    return bool(label == _label(language))


@lru_cache(maxsize=256)
def others_than(languages: tuple[str, ...]) -> tuple[str, ...]:
    """The languages that can be named, less these under any of their codes."""
    labels = _labels(languages)
    return tuple(language for language in WIDELY_USED + LESS_USED if _label(language) not in labels)


@lru_cache(maxsize=8)
def _scores_by_label(text: str) -> dict[str, float]:
    """Every score, the best first."""
    ranking = _identifier().rank(text)
    has_no_features = ranking[0][1] == ranking[-1][1]  # the scores are then a huge filler value
    return dict.fromkeys(dict(ranking), 0.0) if has_no_features else dict(ranking)


@lru_cache(maxsize=256)
def _labels(languages: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(_label, languages))


@lru_cache(maxsize=1024)
def _label(language: str) -> str:
    """py3langid's name for a language. It knows each only in its usual script, and has no such name as dv-Latn."""
    base = re.split("[-_]", language)[0]
    in_usual_script = script_of(base)[:3] == script_of(language)[:3]  # Hans and Hant count as one
    if not in_usual_script:
        return language
    return _OWN_LABELS.get(base) or match_code(base, _NAMED)


def _identifier() -> Any:
    with _loading:
        return _load()


@cache
def _load() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
