"""One rule for each kind of text that a model must not change, and the single pattern that joins them.

Patterns are in the verbose syntax of the `regex` package. Where two rules match at one place, the earlier one wins.

Every repetition that can fail is bounded or possessive (`++`, `*+`, `{1,9}+`), so that no input takes more than linear
time. The upper bounds are judgements, meant to be longer than real text needs.
"""

from typing import NamedTuple

import regex

from tonle.text.masking.placeholders import INLINE_CODE, PRINTF_CONVERSION, TERMINAL_CODE


class ProtectionRule(NamedTuple):
    name: str
    example: str  # a text that the pattern matches whole
    pattern: str


# The next three go inside [...].
_ID = r"\p{Latin}0-9_"  # what identifiers are made of. Not \w, because Khmer stands against them with no space.
_KHMER = "ក-៿"  # Unicode's whole Khmer block
_KHMER_LETTER = "ក-៓"  # without its digits and punctuation

WORD_START = rf"(?<![{_ID}])"
EXPONENT_BASE = r"(?:[0-9][0-9.,]{0,12}+(?<=[0-9])|[A-Za-z]{1,2}+)"  # the 10 of 10², or the km of km²
_FILE_NAME = rf"[{_ID}][{_ID}.@+~-]{{0,99}}+"  # one step of a path
_COMMON_WORD = "(?:the|and|but|then|he|she|we|you|they|it|so|my|this)"
_BRACE_DEPTH = 8  # A judgement: deeper than messages and templates nest.


def _nested_braces(depth: int) -> str:
    """A pattern for a pair of braces that holds up to `depth` levels of further pairs."""
    pattern = r"\{[^{}]{0,2000}+\}"
    for _ in range(depth):
        pattern = rf"\{{(?:[^{{}}]{{1,2000}}+|{pattern}){{0,200}}+\}}"
    return pattern


# These are tried only where a word starts.
WORD_RULES = [
    ProtectionRule(
        "URL",
        "https://example.org/wiki/Tonle_(lake)",
        rf"""
        (?: [A-Za-z][A-Za-z0-9+]{{1,20}}:// | www\. | mailto:
          | (?:[a-z0-9-]{{1,63}}\.){{1,5}} [a-z]{{2,10}} (?::[0-9]+)? /  # example.org:8080/
        )
        (?: [^\s<>"«»“”()\[\]{_KHMER}\p{{Cs}}]++
          | (?<=[/=_\#+-]) [{_KHMER_LETTER}]++                # Khmer only after a separator: /wiki/កម្ពុជា
          | \([^\s()]{{0,99}}\) | \[[^\s\[\]]{{0,99}}\]       # brackets only in pairs
        )++
        """,
    ),
    ProtectionRule(
        "e-mail address",
        "help.desk@example.org",
        rf"[{_ID}.+%'-]{{1,64}}+ (?<=[{_ID}]) @ [{_ID}-]++ (?:\.[{_ID}-]++)++",
    ),
    ProtectionRule(
        "Windows path",
        r"C:\Program Files (x86)\App\run.exe",
        rf"""
        (?: [A-Za-z]: | \\ | {_FILE_NAME} ) \\                       # a drive, a server or a folder
        (?! [%&_\#$*{{}}] | [a-z]{{1,40}}+\{{ )                      # but no LaTeX: 5\%, Figure~\ref{{a}}
        (?: {_FILE_NAME} (?:\ \(?{_FILE_NAME}\)?){{0,3}} \\ )*+      # folders, whose names may have spaces
        (?:{_FILE_NAME})?
        """,
    ),
    ProtectionRule(
        "path from the root, home or current folder",
        "~/.config/app",
        rf"(?<![/{_KHMER}]) (?:~|\.\.?)? (?:/\.?{_FILE_NAME})++ /?",
    ),
    ProtectionRule(
        "relative path",  # It needs an extension, or "and/or" would be one.
        "src/app/main.py",
        rf"(?:{_FILE_NAME}/){{1,20}}+ [{_ID}-]{{1,99}}+ (?:\.[a-z][a-z0-9]{{0,9}})++",
    ),
    ProtectionRule(
        "assignment",
        "DEBUG=true",
        rf"[A-Za-z_][{_ID}]{{1,60}}+ = [{_ID}]++ (?![.,:/@-][{_ID}])",
    ),
    ProtectionRule(
        "call or index",
        "print(x, y)",
        rf"""
        [a-z_][{_ID}.]{{0,60}}+
        (?: \( (?!e?s\)|[A-Z])                                   # but not file(s) or city(Paris)
            (?: "[^"\n]{{0,80}}+" | '[^'\n]{{0,80}}+' | [^()\s] | (?<=,)\ ){{0,80}}+ \)
          | \[[^\[\]\s]{{0,40}}+\]                               # rows[0]
        )++
        """,
    ),
    ProtectionRule(
        "dotted name",  # a file, a domain or a module
        "report.pdf",
        rf"""
        (?=[0-9-]{{0,60}}+\p{{Latin}}) [{_ID}][{_ID}-]{{1,99}}+  # with a letter, so not 3.5
        (?: \. (?!{_COMMON_WORD}\b)                              # "home.then" only lacks a space
            (?: [a-z_][{_ID}]{{1,40}}+ | [ch]\b )                # of single letters, only main.c and main.h
        )++
        """,
    ),
    ProtectionRule(
        "snake case",
        "MAX_SIZE",
        rf"""
        (?= [{_ID}]{{0,99}}? (?:[^\W_]_++[^\W_])  # an underscore inside the word
          | __\w                                  # __init__
        ) [{_ID}]++
        """,
    ),
    ProtectionRule("camel case", "getUserName", rf"[a-z]{{1,40}}+ [A-Z] [{_ID}]*+"),
    ProtectionRule(
        "Pascal case",  # It needs three words, or McDonald would be one.
        "NullPointerException",
        rf"(?:[A-Z][a-z]{{1,40}}+){{3,20}}+ [{_ID}]*+",
    ),
    ProtectionRule(
        "code of letters and digits",
        "SARS-CoV-2",
        rf"""
        (?: [A-Za-z]{{1,40}}+ [0-9]                                   # A320
          | [A-Z]{{1,12}}+ (?:-[A-Z][A-Za-z]{{0,11}}+){{0,3}} -[0-9]  # INV-7
          | [0-9]{{1,40}}+ [A-Za-z]{{1,40}}+ [0-9]                    # 3f2a, but not 10km
          | [0-9a-f]{{8}} (?=-[0-9a-f]{{4}}-)                         # the start of a UUID
        ) [{_ID}]*+
        (?: -(?=[a-z]{{0,12}}+[0-9A-Z]) [{_ID}]++                     # A320-200, but not the end of A320-based
          | \.[0-9]++                                                 # v1.2
        )*+
        """,
    ),
    ProtectionRule(
        "version or IP address",
        "2.10.x",
        r"""
        (?! [1-9][0-9]{0,2} (?:\.[0-9]{3}){2,9} \b )  # not 1.000.000
        [0-9]{1,9}+ (?:\.[0-9]{1,9}+){1,9} \. (?: [0-9]++ | [x*](?!\w) )
        """,
    ),
    ProtectionRule("international phone number", "+855 23 555 0147", r"\+[0-9] (?:[\ .()-]{0,2}[0-9]){7,15}"),
    ProtectionRule(
        "national phone number",  # The end of 10 000 000 000 is none.
        "023 555 0147",
        r"(?!000) 0[0-9]{1,3} (?:[\ -][0-9]{2,4}){2,4} (?![0-9])",
    ),
    ProtectionRule("date with a short month", "02-Jan-2027", r"[0-9]{1,2} - [A-Z][A-Za-z]{2} - [0-9]{2,4}"),
    ProtectionRule("North American phone number", "(202) 555-0147", r"\([0-9]{3}\)\ [0-9]{3}-[0-9]{4}"),
    ProtectionRule(
        "digits in hyphenated groups",  # an ISO date or a phone number
        "2027-01-02",
        rf"[0-9]{{3,4}} (?:-[0-9]{{2,4}}){{2,3}} (?![{_ID}])",
    ),
    ProtectionRule(
        "mention, hashtag or variable",
        "@someone",
        rf"""
        [@\#$] [A-Za-z_][{_ID}]*+
        (?:\([^()]{{0,80}}+\))?  # $t(key)
        """,
    ),
    ProtectionRule(
        "command-line option",
        "--color=auto",
        rf"""
        (?<![-{_KHMER}])
        (?: --[a-z][a-z0-9-]++ (?:=\S++)?
          | (?<!\S) -[A-Za-z]\b  # -v
        )
        """,
    ),
    ProtectionRule("Base64 or a hash", "abcdefgh" * 6, rf"[{_ID}+/=]{{48,}}+"),
    ProtectionRule(
        "base with its raised exponent",  # The pipeline writes a surrogate for markup that stands for a word.
        "10\ud800",
        rf"{EXPONENT_BASE} \p{{Cs}}",
    ),
    ProtectionRule("power", "x^2", rf"[{_ID}]{{1,4}}+ \^ (?: -?[{_ID}]{{1,4}}+ | [({{][^(){{}}\n]{{1,40}}+[)}}] )"),
    ProtectionRule(
        "superscript or fraction",  # A tokenizer would turn 10² into 102.
        "10²",
        rf"[{_ID}]{{0,4}}+ \p{{No}}++",
    ),
]

# These are tried everywhere, also inside a word.
SYMBOL_RULES = [
    ProtectionRule("fenced code", "```\nx = 1\n```", r"```(?s:.{0,20000}?)```"),
    ProtectionRule("inline code", "`git status`", INLINE_CODE),
    ProtectionRule(
        "placeholder in braces",
        "${name}",
        rf"""
        [$\#%]?
        (?!\{{\p{{L}}{{1,40}}+\ \p{{L}})  # two words are a remark, to be translated
        {_nested_braces(_BRACE_DEPTH)}
        """,
    ),
    ProtectionRule(
        "placeholder with a percent sign",
        "%5.2f",
        rf"""
        (?<![0-9]) %                                                                 # not after a number: 50%off
        (?: [A-Z][A-Z_]{{1,40}}+%                                                    # %PATH%
          | (?: [0-9]{{1,2}}\$ | \(\w{{1,60}}+\) | <\w{{1,60}}+> )? {PRINTF_CONVERSION}  # %s, %1$s, %(name)s, %<name>s
          | [1-9]\b                                                                  # %1
        )
        """,
    ),
    ProtectionRule("escaped percent sign", "%%", "%%"),
    ProtectionRule(
        "tag",
        '<a href="x">',
        r"""
        < (?: [/%?!|@\#:=-] [^<>\n]{1,300}+                      # </a>, <?php ?>, and in chats <@U12> or <:wave:34>
            | [A-Za-z_] [^\s<>]{0,300}+                         # <name>
              (?: \ (?= [^<>\n]{0,300}? (?:=|/>) ) [^<>\n]{1,300}+  # with attributes, unlike <call me back>
                | (?<=,) \ [A-Z] [\w\ ,]{0,80}+                  # Map<String, Integer>
                | \ (?:hidden|open|controls|disabled|selected) )?
            | [0-9]\w{0,20}+ (?:\ ?/)?                          # <0>
          ) >
        """,
    ),
    ProtectionRule("character reference", "&amp;", r"& \#? [A-Za-z0-9]{1,30}+ ;"),
    ProtectionRule("terminal code", "\x1b[2K", TERMINAL_CODE),
    ProtectionRule(
        "colour code",  # of a terminal, or of a game's chat
        "\x1b[1;31m",
        r"(?:\x1b|\\(?:e|033|x1[bB]|u001[bB])) \[[0-9;]{0,20}+[mK] | §[0-9a-fk-or](?=[A-Za-z§]{2}) | §r",
    ),
    ProtectionRule(
        "backslash command or escape",
        r"\frac{a}{b}",
        rf"""
        \\ (?: u[0-9a-fA-F]{{4}} | x[0-9a-fA-F]{{2}}                                   # \u2022
             | [A-Za-z]{{1,40}}+ (?: (?:\[[^\[\]\n]{{0,80}}+\])? {_nested_braces(2)} )*+  # \section, \cite[p. 5]{{key}}
             | [%&_\#$*{{}}\\]                                                         # \%
           )
        """,
    ),
    ProtectionRule("placeholder in double brackets", "[[name]]", r"\[\[ [^\[\]\n]{1,80}+ \]\]"),
    ProtectionRule(
        "placeholder, emoji or icon after a colon",
        ":material-arrow-right:",
        r"""
          (?<![^\s("“:]) : (?: [a-z0-9+-][a-z0-9_+-]{1,60}+ (?<![0-9]{2}) : | 100: | [a-z][a-z0-9_]{1,40}+ :? )
        | (?<=[\p{L}.,!?]) :[a-z][a-z0-9_-]{1,60}+: (?!\w)  # Thanks:tada:
        """,
    ),
    ProtectionRule(
        "emphasis mark, as typed in chat",
        "~~",
        r"""
          \*{1,3} (?=[^\s\d*])   # the stars that open **bold**, but not the one in 2*3
        | (?<=[^\s\d*]) \*{1,3}  # those that close it
        | ~~
        """,
    ),
    ProtectionRule("operator or arrow", "<=", r"[<>=!]==? | && | \|\| | [=-]> | <-"),
    ProtectionRule(
        "emoji",
        "👍🏽",
        r"""
        (?= [\p{Extended_Pictographic}\p{RI}]  # a picture or a flag
          | [\#*0-9]\ufe0f?\u20e3              # a keycap
        ) \X
        """,
    ),
    ProtectionRule(
        "other symbol",  # Also private, control and surrogate characters, and SentencePiece's sign for the unknown.
        "™",
        r"(?![°\s]) [\p{So}\p{No}\p{Co}\p{Cc}\p{Cs}⁇]",
    ),
]

# Most text is plain words, in which no rule can match. A run of them is passed over without trying any.
# A new rule that can match here must be excluded from this pattern, which `re` reads too.
PLAIN_WORDS = rf"""
    (?: [A-Za-z][a-z]{{0,30}}+[ ]                          # the commonest case: a word and a space
      | [{_KHMER}\u200b ,;)"“”«»]++                        # ភាសាខ្មែរ។ and signs that start no rule
      | \( (?![0-9])                                       # but not the bracket of a phone number
      | (?: (?: [A-Z]{{2,10}}+ | [A-Za-z][a-z]{{0,30}}+ )  # NATO
            (?: ['’-][a-z]{{1,30}}+ )?                     # don't, well-known
          | [1-9][0-9]{{0,5}}+                             # 2027
            (?: [.,] (?:000|[1-9][0-9]{{0,2}}+) )?         # 1,204, but a phone number may start in 1,023
        )
        [,.;:?!]? (?: [ )"”] | \Z )
    )++
"""


def _any_of(rules: list[ProtectionRule]) -> str:
    return " | ".join(rule.pattern for rule in rules)


ANY_RULE = f"{WORD_START} (?: {_any_of(WORD_RULES)} ) | {_any_of(SYMBOL_RULES)}"
PROTECTED = regex.compile(f"{PLAIN_WORDS} (*SKIP)(*FAIL) | {ANY_RULE}", regex.VERBOSE)
# What a program fills in. The rule for colons is left out, as it is mostly met in emoji.
_PLACEHOLDERS = ("placeholder in braces", "placeholder with a percent sign", "placeholder in double brackets")
PLACEHOLDER = regex.compile(
    f"%%(*SKIP)(*FAIL) | {_any_of([rule for rule in SYMBOL_RULES if rule.name in _PLACEHOLDERS])}", regex.VERBOSE
)
_UNNUMBERED = regex.compile(rf"%{PRINTF_CONVERSION} | \{{ (?:[:!][^{{}}]*)? \}}", regex.VERBOSE)


def is_unnumbered(placeholder: str) -> bool:
    """Whether it gets its value by its order among the others, as %s and {} do."""
    return bool(_UNNUMBERED.fullmatch(placeholder))
