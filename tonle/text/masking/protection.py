"""Finds what must come back exactly: addresses, paths, identifiers, code, placeholders and symbols."""

from collections.abc import Callable, Iterable
from itertools import accumulate, pairwise

import regex

from tonle.text import khmer
from tonle.text.edits import Edit, splice

BLANK = "\ufffc"

_W = r"\p{Latin}0-9_"  # what identifiers are made of. Not \w, because Khmer stands against them with no space.
_NAME = rf"[{_W}][{_W}.@+~-]{{0,99}}+"
_BASE = r"(?:[0-9][0-9.,]{0,12}+(?<=[0-9])|[A-Za-z]{1,2}+)"  # what an exponent can stand on
_BRACES = r"\{[^{}]{0,2000}+\}"
for _ in range(8):
    _BRACES = rf"\{{(?:[^{{}}]{{1,2000}}+|{_BRACES}){{0,200}}+\}}"

# Every repetition that can fail is bounded or possessive, so that no input takes more than linear time.
_PROTECTED = regex.compile(
    rf"""
    (?: [A-Za-z][a-z]{{0,30}}+,?\ | [ក-៿]++\ ? )++ (*SKIP)(*FAIL)     # plain words, passed over quickly
  | (?<![{_W}]) (?:
        (?: [A-Za-z][A-Za-z0-9+]{{1,20}}:// | www\. | mailto:
          | (?:[a-z0-9-]{{1,63}}\.){{1,5}}[a-z]{{2,10}}(?::[0-9]+)?/ )
            (?: [^\s<>"«»“”()\[\]ក-៿\p{{Cs}}]++ | (?<=[/=_\#+-])[ក-៓]++ | \([^\s()]{{0,99}}\) | \[[^\s\[\]]{{0,99}}\] )++
      | [{_W}.+%'-]{{1,64}}+ (?<=[{_W}]) @ [{_W}-]++ (?:\.[{_W}-]++)++
      | (?: [A-Za-z]: | \\ | {_NAME} ) \\ (?: {_NAME} (?:\ \(?{_NAME}\)?){{0,3}} \\ )*+ (?:{_NAME})?
      | (?<![/ក-៿]) (?:~|\.\.?)? (?:/\.?{_NAME})++ /?
      | (?:{_NAME}/){{1,20}}+ [{_W}-]{{1,99}}+ (?:\.[a-z][a-z0-9]{{0,9}})++
      | [A-Za-z_][{_W}]{{1,60}}+ = [{_W}]++ (?![.,:/@-][{_W}])                      # DEBUG=true
      | [a-z_][{_W}.]{{0,60}}+ (?: \( (?!e?s\)|[A-Z]) (?:[^()\s]|(?<=,)\ ){{0,80}}+ \) | \[[^\[\]\s]{{0,40}}+\] )++
      | (?=[0-9-]{{0,60}}+\p{{Latin}}) [{_W}][{_W}-]{{1,99}}+                    # report.pdf, example.org, os.path
            (?: \. (?!(?:the|and|but|then|he|she|we|you|they|it|so|my|this)\b) (?:[a-z_][{_W}]{{1,40}}+|[ch]\b) )++
      | (?=[{_W}]{{0,99}}?(?:[^\W_]_++[^\W_])|__\w) [{_W}]++                      # snake_case
      | [a-z]{{1,40}}+[A-Z][{_W}]*+ | (?:[A-Z][a-z]{{1,40}}+){{3,20}}+[{_W}]*+     # camelCase, but not McDonald
      | (?: [A-Za-z]{{1,40}}+[0-9] | [A-Z]{{1,12}}+(?:-[A-Z][A-Za-z]{{0,11}}+){{0,3}}-[0-9]
          | [0-9]{{1,40}}+[A-Za-z]{{1,40}}+[0-9] | [0-9a-f]{{8}}(?=-[0-9a-f]{{4}}-) )  # A320, INV-7, 3f2a
            [{_W}]*+ (?: -(?=[a-z]{{0,12}}+[0-9A-Z])[{_W}]++ | \.[0-9]++ )*+
      | (?![1-9][0-9]{{0,2}}(?:\.[0-9]{{3}}){{2,9}}\b) [0-9]{{1,9}}+ (?:\.[0-9]{{1,9}}+){{1,9}} \.(?:[0-9]++|[x*](?!\w))
      | \+[0-9] (?:[\ .()-]{{0,2}}[0-9]){{7,15}} | (?!000)0[0-9]{{1,3}}(?:[\ -][0-9]{{2,4}}){{2,4}}(?![0-9])
      | [0-9]{{1,2}}-[A-Z][A-Za-z]{{2}}-[0-9]{{2,4}}
      | \([0-9]{{3}}\)\ [0-9]{{3}}-[0-9]{{4}} | [0-9]{{3,4}}(?:-[0-9]{{2,4}}){{2,3}}(?![{_W}])
      | [@\#$][A-Za-z_][{_W}]*+ (?:\([^()]{{0,80}}+\))?
      | (?<![-ក-៿]) (?: --[a-z][a-z0-9-]++(?:=\S++)? | (?<!\S)-[A-Za-z]\b )
      | [{_W}+/=]{{48,}}+
      | {_BASE} \p{{Cs}}
      | [{_W}]{{0,4}}+ \p{{No}}++                                              # a tokenizer would turn 10² into 102
    )
  | ```(?s:.{{0,20000}}?)``` | ``?[^`\n]{{1,300}}+``?
  | [$\#%]? (?!\{{\p{{L}}{{1,40}}+\ \p{{L}}) {_BRACES}
  | (?<![0-9]) %(?: [A-Z][A-Z_]{{1,40}}+% | (?:[0-9]\$|\(\w{{1,60}}+\)|<\w{{1,60}}+>)? [-+0\#]{{0,3}} [0-9*]{{0,3}}
        (?:\.[0-9*]{{1,2}})? (?:hh?|ll?|z)? [A-Za-z@] | [1-9]\b ) | %%
  | <[/%?!|]?(?:[A-Za-z_=|-][^<>\n]{{0,300}}+|[0-9]\w{{0,20}}+)> | &\#?[A-Za-z0-9]{{1,30}}+; | \\[a-z]
  | \[\[[^\[\]\n]{{1,80}}+\]\] | (?<![^\s("“]) :[a-z][a-z0-9_]{{1,40}}+:?          # [[name]], :name, :smile:
  | \*{{1,3}}(?=[^\s\d*]) | (?<=[^\s\d*])\*{{1,3}} | ~~                      # emphasis, as typed in chat
  | [<>=!]==? | && | \|\| | [=-]> | <-
  | (?=[\p{{Extended_Pictographic}}\p{{RI}}]|[\#*0-9]\ufe0f?\u20e3) \X
  | (?![°\s]) [\p{{So}}\p{{No}}\p{{Co}}\p{{Cc}}\p{{Cs}}⁇]
    """,
    regex.VERBOSE,
)
_ENDS_IN_BASE = regex.compile(rf"(?<![{_W}]){_BASE}$")
_TRAILING = ".,;:!?'’*"
_WORD = regex.compile(r"[ក-៓]+|(?:(?![ក-៓])[\p{L}\p{M}\p{N}])+|(?!\s)\X")


def find_protected(text: str, start: int, end: int) -> list[Edit]:
    """Each edit's text is what its span must come back as."""
    found = []
    for match in _PROTECTED.finditer(text, start, end, concurrent=end - start > 4000):
        span = match[0]
        if len(span) > 3 and span[0] not in "&<`{:" and not span.endswith(".*"):
            span = span.rstrip(_TRAILING) or span  # the sentence's punctuation, not the address's
        found.append(Edit(match.start(), match.start() + len(span), span))
    return found


def takes_exponent(text: str) -> bool:
    """Whether a raised number after this text is a power (10², m²), which must stay with it, and not a footnote."""
    return bool(_ENDS_IN_BASE.search(text[-16:]))


def find_unspellable(text: str, language: str, can_spell: Callable[[str], bool]) -> list[Edit]:
    """The words and signs that a model would read as unknown."""
    found = []
    for match in _WORD.finditer(text):
        if BLANK in match[0] or can_spell(match[0]):
            continue
        # In Khmer text a run of letters is a whole phrase, and only one word of it is at fault.
        words = khmer.words(match[0]) if language == "km" and len(match[0]) < 2000 else [match[0]]
        for word, (start, end) in zip(words, pairwise(accumulate(map(len, words), initial=match.start())), strict=True):
            if not can_spell(word):
                found.append(Edit(start, end, word))
    return found


def overlay(protected: list[Edit], terms: list[Edit]) -> list[Edit]:
    """Add glossary terms. One may take in whole protected spans (COVID-19), but not a part of one (a word in a URL)."""
    merged: list[Edit] = []
    order = sorted([(span.start, -span.end, 1, span) for span in protected] + [(t.start, -t.end, 0, t) for t in terms])
    inside = {position for span in protected if terms for position in range(span.start + 1, span.end)}
    for _, _, is_protected, span in order:
        if (is_protected or not {span.start, span.end} & inside) and (not merged or span.start >= merged[-1].end):
            merged.append(span)
    return merged


def blank(text: str, spans: Iterable[tuple[int, int] | Edit]) -> str:
    """The text with these spans blanked out, so that other rules pass over them. Positions stay the same."""
    return splice(text, (Edit(span[0], span[1], BLANK * (span[1] - span[0])) for span in spans))
