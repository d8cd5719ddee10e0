"""The patterns of Java's MessageFormat, in which an apostrophe starts a quotation unless it is doubled."""

import re
from collections.abc import Callable

from tonle.documents.catalogues.stand_ins import with_stand_ins
from tonle.text.scripts import has_letters

_HEAD = re.compile(r"(?<!\$)\{[0-9]+[,}]")
_BRACES = r"\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}"  # with up to two levels in them
_QUOTED = r"'[{}|#][^']{0,80}+'"  # '{' or '{name}'
_CHOICE = re.compile(r"(?P<head>\{[0-9]+,\s*choice\s*,)(?P<branches>.*)\}", re.DOTALL)
_BRANCH = re.compile(rf"(?P<limit>(?:^|\|)[^#<≤|]*+[#<≤])(?P<text>(?:''|{_QUOTED}|{_BRACES}|[^|])*+)")  # 1#one file
_SYNTAX = re.compile(
    rf"(?:(?<!')|(?<='')){_QUOTED}"  # but not the middle of ''{0}'', whose apostrophes are text
    rf"|[$#]?{_BRACES}"
)
_LONE_APOSTROPHE = re.compile(r"(?<!')'(?!')")
# A branch is read twice if it has an argument, and once if not. These look-alikes need no quoting in either case.
_IN_A_BRANCH = str.maketrans("'|#<≤{}", "’¦＃‹⩽()")


def has_arguments(text: str) -> bool:
    """Whether it has {0}, {1,number} or the like."""
    return "{" in text and _HEAD.search(text) is not None


def translate_pattern(pattern: str, translate: Callable[[str], str]) -> str:
    """Translate a pattern's text, and each branch of a choice such as {0,choice,1#one file|1<{0} files}."""
    # A lone apostrophe shows a slip, or a program that only replaces the arguments. A curly one suits both.
    apostrophe = "’" if _LONE_APOSTROPHE.search(_SYNTAX.sub("", pattern)) else "''"

    def quote(text: str) -> str:
        return re.sub("[{}](?:[{}']*[{}])?", r"'\g<0>'", text.replace("'", apostrophe))

    return _translate(pattern, translate, quote)


def _quote_in_branch(text: str) -> str:
    return text.replace("''", "'").translate(_IN_A_BRANCH)


def _translate(pattern: str, translate: Callable[[str], str], quote: Callable[[str], str]) -> str:
    """`quote` makes text of the signs that MessageFormat would read."""

    def translate_text(text: str) -> str:
        plain = text.replace("''", "'")
        translation = translate(plain) if has_letters(plain) else plain
        if translation == plain:
            return text
        parts = re.split(r"(\{[0-9]+\})", translation)
        parts[::2] = map(quote, parts[::2])
        return "".join(parts)

    def translate_branch(branch: re.Match[str]) -> str:
        return branch["limit"] + _translate(branch["text"], translate, _quote_in_branch)

    def translate_choice(syntax: re.Match[str]) -> str:
        choice = _CHOICE.fullmatch(syntax[0])
        return choice["head"] + _BRANCH.sub(translate_branch, choice["branches"]) + "}" if choice else syntax[0]

    if "choice" in pattern:
        pattern = _SYNTAX.sub(translate_choice, pattern)
    return with_stand_ins(pattern, _SYNTAX, translate_text)
