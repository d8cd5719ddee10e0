"""The singulars of a word, so that a term matches its plural. It goes by endings, since there is no dictionary.

A wrong guess does harm only if it is itself a word, so the lists hold the words that only look like another's plural.
"""

from functools import lru_cache
from typing import NamedTuple


class _Rules(NamedTuple):
    endings: tuple[tuple[str, str], ...]  # a plural's ending and the singular's, in the order in which they are tried
    irregular: dict[str, str]
    not_plural: frozenset[str]


def _pairs(text: str) -> tuple[tuple[str, str], ...]:
    return tuple((plural, singular) for plural, _, singular in (pair.partition(">") for pair in text.split()))


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ENGLISH = _Rules(
    endings=_pairs(
        "s> ies>y ses>s xes>x zes>z zzes>z ches>ch shes>sh oes>o yses>ysis oses>osis theses>thesis"
        " men>man children>child people>person wives>wife knives>knife shelves>shelf eaux>eau"
    ),
    irregular=dict(
        _pairs(
            "feet>foot teeth>tooth geese>goose mice>mouse lice>louse oxen>ox ads>ad pence>penny lives>life leaves>leaf"
            " halves>half calves>calf loaves>loaf wolves>wolf thieves>thief scarves>scarf hooves>hoof elves>elf"
            " crises>crisis oases>oasis axes>axis indices>index appendices>appendix matrices>matrix vertices>vertex"
            " criteria>criterion phenomena>phenomenon bacteria>bacterium curricula>curriculum strata>stratum"
            " memoranda>memorandum addenda>addendum spectra>spectrum fungi>fungus nuclei>nucleus stimuli>stimulus"
            " radii>radius cacti>cactus alumni>alumnus syllabi>syllabus larvae>larva formulae>formula"
            " antennae>antenna vertebrae>vertebra corpora>corpus genera>genus"
        )
    ),
    not_plural=_words(
        # Nouns with a meaning of their own.
        "news goods means customs arms glasses premises savings earnings proceedings belongings surroundings odds"
        " thanks regards remains contents manners spirits woods shorts tights clothes series species lens summons"
        " riches greens sweets blues valuables headquarters quarters mumps measles shingles rickets diabetes"
        " economics politics physics ethics statistics mathematics mechanics electronics logistics athletics genetics"
        " aerobics acoustics analytics dynamics linguistics pediatrics paediatrics"
        # Words that are no nouns, or no plurals.
        " does goes has was yes his hers ours yours theirs this thus plus always perhaps besides sometimes towards"
        " afterwards backwards forwards upwards downwards indoors outdoors overseas whereas unawares pleases"
        " canvas atlas alias bias chaos cosmos corps chassis tennis basis omen amen ramen semen https"
    ),
)
_FRENCH = _Rules(
    endings=_pairs("s> eaux>eau eux>eu oux>ou aux>al"),
    irregular={"yeux": "œil", "travaux": "travail", "cieux": "ciel"},
    not_plural=_words(
        "mois fois fils cours pays temps corps fonds poids bois pois sens vers mais dans sans sous puis frais"
        " vacances lunettes ciseaux devers envers mars parcours secours cas pas bas gros repas repos vieux mieux"
    ),
)
_SPANISH = _Rules(
    endings=_pairs("as>a es>e os>o res>r les>l des>d nes>n yes>y ces>z iones>io\u0301n"),
    irregular={},
    not_plural=_words("antes menos lunes martes viernes esposas celos gafas bienes"),
)
# Most German plurals look like other words, so only those of these suffixes are read.
_GERMAN = _Rules(
    endings=_pairs(
        "ungen>ung heiten>heit keiten>keit schaften>schaft ionen>ion ta\u0308ten>ta\u0308t rinnen>rin nisse>nis"
    ),
    irregular={},
    not_plural=_words("gerinnen zerrinnen verrinnen entrinnen rinnen"),
)
# Khmer marks its own plurals with a sign, and the Latin words in it are English.
_RULES = {"en": _ENGLISH, "km": _ENGLISH, "fr": _FRENCH, "es": _SPANISH, "de": _GERMAN}

# With a capital, these are more likely names than plurals.
_NAMES = _words(
    "Windows Teams Gates Jobs Wales Mars Paris Athens Laos Reuters Philippines Adams Andrews Daniels Edwards Evans"
    " Matthews Peters Phillips Richards Roberts Stevens Williams"
)
# In a phrase, the word before one of these takes the plural: "ministries of health".
AFTER_HEAD = _words("of in at for to on by general de du des d del")

_SHORTEST_SINGULAR = 3  # so "its" is not "it", and "US" is not "U"
_LONGEST_ACRONYM = 4  # A judgement: AIDS and SARS are no plurals, and BANKS in a heading is.
_LONGEST_WORD = 40  # A judgement. It bounds the cache's bytes.
_CACHED_WORDS = 16_384  # A judgement: a language's common words


def singulars(word: str, language: str) -> tuple[str, ...]:
    """What the word may be the plural of, the likeliest first and in its own letter case. Accents are decomposed."""
    if len(word) > _LONGEST_WORD or language not in _RULES:
        return ()
    return _singulars(word, language)


@lru_cache(maxsize=_CACHED_WORDS)
def _singulars(word: str, language: str) -> tuple[str, ...]:
    stem = word.removesuffix("s")
    if stem != word and stem.isupper() and len(stem) > 1:  # NGOs
        return (stem,)
    rules = _RULES[language]
    lower = word.lower()
    is_acronym = word.isupper() and len(word) <= _LONGEST_ACRONYM
    if is_acronym or lower in rules.not_plural or word in _NAMES or lower.endswith("ss") or not word[:1].isalpha():
        return ()
    found = [lower.removesuffix(plural) + singular for plural, singular in rules.endings if lower.endswith(plural)]
    found = [singular for singular in found if len(singular) >= _SHORTEST_SINGULAR]
    if lower in rules.irregular:
        found.append(rules.irregular[lower])
    return tuple(_in_case_of(word, singular) for singular in found)


def _in_case_of(word: str, singular: str) -> str:
    if word.isupper():
        return singular.upper()
    if word.lower().startswith(singular):
        return word[: len(singular)]
    return singular.capitalize() if word[0].isupper() else singular
