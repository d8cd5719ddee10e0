"""A pattern for each thing that may be markup in a plain text, and the single pattern that joins them.

Patterns are in the verbose syntax. Where two match at one place, the earlier one wins. Every repetition is bounded, or
gives up at the next opening of its kind, so that time is linear. The bounds are generous judgements.
"""

import re

from tonle.text.markup.escapes import ESCAPE, TYPED_APOSTROPHE
from tonle.text.markup.formulas import EQUATION, FORMULA
from tonle.text.masking.placeholders import INLINE_CODE, TERMINAL_CODE

_TEXT_COMMANDS = (
    "text(?:bf|it|sl|sc|sf|rm)?|emph|underline|(?:sub){0,2}section\\*?|chapter\\*?|paragraph|title|caption|footnote"
)
_ADDRESS = r"(?:[^\s()]|\([^\s()]{0,99}+\)){0,2000}+"
_TARGET = rf"""\( {_ADDRESS} (?:\ "[^"\n]{{0,300}}+")? \)"""  # (https://example.org "Title")
_TURN = r"(?: <\|\w{1,30}+\|> | <(?:start|end)_of_turn> )"
_BRACE_TAG = r"[\#/]? \w{1,30}+ (?:=[^{}\n]{1,200}+)?"

_RULES = {
    "typed_apostrophe": TYPED_APOSTROPHE,
    # {b}, {/b}, {color=red}, {{#link}} and %{link_start}
    "brace_tag": rf"[%$]? (?: \{{\{{ {_BRACE_TAG} \}}\}} | \{{ {_BRACE_TAG} \}} )",
    "rst_link": r"`(?=\w[^`<>\n]{0,300}+(?<=\ )<[^\s<>`]{1,2000}+>`_)",  # `label <https://example.org>`_
    "rst_link_end": r"\ <[^\s<>`]{1,2000}+>`__?",
    # No markup is looked for inside these. The pipeline protects them.
    "passed": rf"""
          ```[^`]{{1,20000}}+``` | {INLINE_CODE} | {TERMINAL_CODE}
        | ://(?: [^\s<>\[\]()"|*\\] | \*(?![*\s.,]|$) )++                   # the rest of a URL
        | (?: (?<=\b[A-Za-z]:) | (?<=%) | (?<=\s\.) | (?<=\s\.\.) | (?<!\S)\\(?=\\\w) )
          (?:\\[\w.$-]++(?:\ [\w()]++(?=\\))?)++                            # C:\new\table
        | (?<=\w) (?:\\[a-z][\w-]{{0,99}}+){{1,20}}+ \.[a-z]{{1,4}}\b       # docs\readme.txt
        | (?<=\w) \\(?![nrt]|u[0-9a-fA-F]{{4}}|end|begin|text|emph)\w++ (?:\\\w++)++  # src\main\test
        | \{{\{{ [^{{}}]{{1,200}}+ \}}\}} | \{{% [^{{}}]{{1,200}}+ \}}
        """,
    "formula": FORMULA,
    "kept": r"""
          <!--(?:[^<-]|-(?!->)|<(?!!--))*+-->
        | <<[-+*/=().,0-9\ ]{3,99}+>> (?:[0-9]++(?:[.,][0-9]++)*+)?         # a calculator's note: <<48/2=24>>24
        | !\[\]\([^\s()]{1,2000}+\)                                         # an image with no description
        | \[\^[\w-]{1,40}+\]                                                # a footnote's mark
        | \\(?:href|url|verb)(?![a-z])\{[^{}]{0,300}+\}(?!\{)
        """,
    "definition": r"^\ {0,3}\[[^\[\]\n]{1,99}+\]:\ (?:https?://|[./\#])\S++",  # [id]: https://example.org
    # A chat template's token, with the role that it names: <|im_start|>user
    "turn": rf"{_TURN} (?: (?:system|user|assistant|model|tool) (?= \r?$ | \\n | <\| ) )?",
    "slack_link": r"<(?:https?://|mailto:)[^\s<>|]{1,2000}+\|(?=[^<>\n]{1,300}+>)",  # <https://example.org|
    "tag": r"""
        (?:<|&lt;) (?P<tag_end>/?) (?P<tag_name>\w[\w.:-]{0,60}+)
        (?: (?: (?=\s[^<>=]{0,99}+=)\s | = )                                # <a href="x">, <color=red>
            (?: (?!&[lg]t;)[^<>"] | "[^"<]{0,2000}+" ){0,2000}+
          | \ (?:hidden|open|controls|disabled|selected) | \ ?/
        )? (?:>|&gt;)
        | </>
        """,
    "remark": r"(?<![\w<])<(?=[^\W\d_]++[,'’]?[^\W\d_]*+\ [^<>=\n]{1,300}+(?<![\s/-])>)",  # <call me back>
    "angle_end": r">",
    "wiki_link": r"\[\[[^\[\]|\n]{1,200}+\|(?=[^\[\]|\n]{1,200}+\]\])",  # [[Page|
    "wiki_link_end": r"\]\]",
    "link": rf"""
        (?<![A-Za-z0-9_]) (?: !?\[ (?= (?:[^\[\]\n]|\[[^\[\]\n]{{0,300}}+\]){{1,500}}+ \] {_TARGET} )  # [label](url)
                            | \[ (?= [^\W\d][^\[\]\n=]{{3,300}}+ \]\[ [0-9]{{1,3}} \] ) )              # [label][1]
        """,
    "bare_link": r"\[https?://[^\s\[\]]{1,2000}+\ (?=[^\[\]\n]{1,300}+\])",  # [https://example.org label]
    "bbcode": r"""
        \[(?P<bbcode_end>/?) (?P<bbcode_name>[A-Za-z\#][\w\#]{0,30}+|\*) (?:[=\ ][^\[\]\n]{1,2000}+)? \] (?!\(\S)
        | \[/\]
        """,
    "link_end": rf"\] (?: {_TARGET} | \[[0-9]{{1,3}}\] )",
    "bare_link_end": r"\]",
    "command": rf"\\(?:{_TEXT_COMMANDS}|href\{{[^{{}}]{{1,2000}}+\}})\{{",  # \textbf{
    "switch": r"\{\\(?:bf|it|em|sl|sc|bfseries|itshape)\ ",  # {\bf
    "brace": r"\{",
    "brace_end": r"\}",
    "layout_command": r"\\(?:begin|end)\{[\w*]{1,30}+\}(?:\[\w{1,9}\]|\{[lcr|\ ]{1,40}+\})? | \\(?:item|hline)\b",
    "line_end": r"(?:\\r|\\n|\\t)++",
    "escape": ESCAPE,
    "escaped_sign": r"\\[\\*_\[\]$~|{}]",
    "heading": r"^={2,6}(?=[^=\n]{1,200}+={2,6}\ *+$) | (?<=[^=\n])={2,6}(?=\ *+$)",  # == History ==
    "delimiter": r"\*++ | _++ | ~++ | \|\|(?!\|) | '{2,5}+",
    "bar": r"\|",
    "after_colon": r":\ (?=[^\n]{4,300}+$)",  # Run this: pip install numpy
}
_VALUE = r"(?:'[^'\n]{0,99}+'|[\w*]++(?:\.\w++)?(?:\([\w*.]{0,40}+\))?)"
_CONDITION = rf"{_VALUE} \ ?(?:[<>!]?=|[<>]|LIKE)\ ? {_VALUE}"
# These start with no sign, and so are slower to look for.
_RULES_IN_WORDS = {
    "equation": EQUATION,
    "query": rf"""
        \bSELECT\ (?:DISTINCT\ )? {_VALUE} (?:,\ ?{_VALUE}){{0,40}}+ \ FROM\ [A-Z]?[a-z][\w]*+
        (?: \ (?:WHERE|AND|OR)\ {_CONDITION} | \ (?:ORDER\ BY|GROUP\ BY|LIMIT)\ {_VALUE} | \ DESC\b | \ ASC\b )*+ ;?
        """,
}


def _any_of(rules: dict[str, str]) -> str:
    return "|".join(f"(?P<{name}>{rule})" for name, rule in rules.items())


_AT_A_SIGN = r"(?=[\x1b`´:\\{}%$<>\[\]!&=*_~|']|^\ |\ <)" + f"(?:{_any_of(_RULES)})"
_TOKEN = re.compile(_AT_A_SIGN, re.VERBOSE | re.MULTILINE)
_TOKEN_IN_WORDS = re.compile(f"{_AT_A_SIGN}|{_any_of(_RULES_IN_WORDS)}", re.VERBOSE | re.MULTILINE)


def token_pattern(text: str) -> re.Pattern[str]:
    """The quickest pattern that finds all of this text's tokens. A match's `lastgroup` is the name of its rule."""
    return _TOKEN_IN_WORDS if "=" in text or "SELECT " in text else _TOKEN
