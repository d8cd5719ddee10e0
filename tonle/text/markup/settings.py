"""Tells settings in YAML from notes that look like them, such as "name: Dara" or a list under "pros:".

No one line shows which it is, so a run of such lines is judged as a whole. The counts are judgements.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

# "- image: nginx" or "LOG_LEVEL: info". A key is one word, and is not capitalized as a form's label or a name is.
ENTRY = re.compile(r"(?:- )?(?P<key>(?:[a-z_]|[A-Z]{1,20}+_)[A-Za-z0-9_./-]{0,80}+):(?: ++(?P<value>.*)|$)")
_ITEM = re.compile(r"- ++(?P<value>.*)")
_IDENTIFIER = re.compile(r"\w[_.]\w|[a-z][A-Z]")  # max_size, server.port, apiVersion
_BARE_VALUE = re.compile(r"[a-z0-9_./-]*+(?<!\.)$")  # info, 8080, or nothing
_PROGRAM_VALUE = re.compile(
    r"""
      (?: true | false | null | True | False | [|>][+-]? ) $     # | and > start a text of several lines
    | \[.*\]$ | \{.*\}$ | \$\{                                   # [main], {a: 1}, ${HOME}
    | (["']) [^\s"']*+ \1 $                                      # "80:80"
    | [a-z][\w./-]*+ (?: :\w | @v?\d ) \S*+$                     # nginx:latest, actions/checkout@v4
    | \.{0,2}/\w\S*+$                                            # ./data
    """,
    re.VERBOSE,
)
_WORDS = re.compile(r"""["']?(?:[A-Z][^\W\d_]*+,? [^\W\d_]|[^\W\d_]++,? [^\W\d_]++,? [^\W\d_]++(?: |[.?!]?["']?$))""")
_LAST_COMMENT = re.compile(r" #.*")
_FEWEST_FLAT_SIGNS = 2  # One is too few, as "answer: true" shows.
_DEEPER_THAN_NOTES = 3  # levels of keys


@dataclass
class _Evidence:
    keys: int = 0
    depth: int = 0  # the most levels of keys under keys
    for_programs: int = 0  # lines with a key or a value such as only a program reads
    for_people: int = 0  # lines whose value is a phrase


def are_settings(lines: Iterable[tuple[int, str]]) -> bool:
    """Whether a run of entries and items, each with its indent, is for a program."""
    evidence = _weigh(lines)
    if evidence.depth >= _DEEPER_THAN_NOTES:
        return evidence.for_programs >= evidence.for_people
    if evidence.for_programs <= evidence.for_people:
        return False
    if evidence.depth > 1:
        return True
    return evidence.for_programs >= max(_FEWEST_FLAT_SIGNS, evidence.keys / 2)


def opens_block(line: str) -> bool:
    """Whether the lines that are indented under this one are its value, whatever they hold."""
    return line.endswith((": |", ": |-", ": |+", ": >", ": >-", "- |", "- >", "[", "{"))


def _weigh(lines: Iterable[tuple[int, str]]) -> _Evidence:
    evidence = _Evidence()
    parents: list[int] = []  # the indents of the keys above, which have no value of their own
    for indent, line in lines:
        entry = ENTRY.match(line)
        found = entry or _ITEM.match(line)
        if not found:
            continue
        value = _LAST_COMMENT.sub("", found["value"] or "")
        names_a_setting = entry and _IDENTIFIER.search(entry["key"]) and _BARE_VALUE.match(value)
        if names_a_setting or _PROGRAM_VALUE.match(value):
            evidence.for_programs += 1
        elif _WORDS.match(value):
            evidence.for_people += 1
        if entry:
            column = indent + entry.start("key")
            while parents and parents[-1] >= column:
                parents.pop()
            evidence.keys += 1
            evidence.depth = max(evidence.depth, len(parents) + 1)
            if not value:
                parents.append(column)
    return evidence
