"""LaTeX's formulas, and how they differ from prices and from brackets that Markdown has escaped.

Each pattern gives up at the next opening of its kind, so that no text is searched over and over.
"""

import re

_ENVIRONMENTS = (
    "equation|align|aligned|alignat|gather|multline|eqnarray|math|displaymath|split|cases|array|[pbvBV]?matrix|"
    "verbatim|lstlisting|minted|tikzpicture"
)
_DISPLAYED = rf"""
      (?<![$\\]) \$\$ (?:[^$\\]|\\[\s\S])++ \$\$                    # $$ a = b $$
    | \\\[ (?:[^\\]|\\[^\[\]])++ \\\]                               # \[ a = b \]
    | \\begin\{{ (?P<environment>(?:{_ENVIRONMENTS})\*?) \}}
      (?:[^\\]|\\(?!(?:begin|end)\{{(?P=environment)\}}))*+ \\end\{{(?P=environment)\}}
"""
_INLINE = r"""
      \\\( (?:[^\\]|\\[^()])++ \\\)                                 # \( a = b \)
    | (?<![A-Za-z0-9$\\]) \$ (?:[^$\\\n]|\\.)++ \$                  # $a = b$, but not US$5
      (?! [0-9{(_] | (?!th\b|s\b)[A-Za-z] )                         # $n$th, but not $5 or $6, nor $HOME/$USER
    | (?<![$\\]) \$ (?= _ | [^$\n]*? (?:\^|\\[a-z]{2}) )            # what is surely LaTeX may touch a word: H$_2$O
      (?:[^$\\\n]|\\.)++ \$ (?![0-9])
"""
FORMULA = f"{_DISPLAYED} | {_INLINE}"  # in the verbose syntax
DISPLAYED = re.compile(_DISPLAYED, re.VERBOSE)

_OPERAND = r"\(*+ -? (?: [0-9]++(?:\.[0-9]++)?+ [a-z]? | [A-Za-z] (?:\([a-z0-9]\))? ) (?![A-Za-z0-9]) \)*+"
_TERMS = rf"{_OPERAND} (?: (?: \ ?[-+*/^%−×÷·]\ ? | (?=\() ) {_OPERAND} ){{0,20}}+"
# An equation with no delimiters, such as y = 2x + b. A model would translate its "a", and drop its signs.
EQUATION = rf"(?<!\S) (?=[-+*/^=()0-9. ]{{0,40}}+[A-Za-z]\b) {_TERMS} (?: \ ?=\ ? {_TERMS} ){{1,9}}+ (?![.,]?\w)"

_TEXT_IN_FORMULA = re.compile(r"\\(?:text\w*|mathrm|mbox|operatorname) ?\{[^{}]*+\}")
_WORD = re.compile(r"(?<![\\\w{])(?!(?:sin|cos|tan|log|ln|exp|min|max|mod|lim|d[a-z])\b)[^\W\d_]{2,}+(?![\w({^])")
_SIGN_OF_MATHS = re.compile(r"[=^_+<>]")
_COMMAND = re.compile(r"\\(?![nrt][A-Z])[A-Za-z]{2}")  # but no escaped line end
_SENTENCE = re.compile(r"(?:(?<![\\\w])[a-z]{2,}+,? ){3}")


def is_formula(source: str) -> bool:
    """Whether a match of FORMULA is one, and not prose between two prices or two escaped brackets."""
    if source.startswith("\\begin"):
        return True
    inside = source.strip("$") if source.startswith("$") else source[2:-2]
    inside = _TEXT_IN_FORMULA.sub(r"\\text", inside)
    is_between_dollars = source.startswith("$") and not source.startswith("$$")
    has_command = _COMMAND.search(inside) is not None
    if has_command and not is_between_dollars:
        return True
    if source.startswith("$") and _SENTENCE.search(inside):
        return False
    if has_command:
        return not (inside[0].isdigit() and inside[-1].isspace())
    if is_between_dollars and inside[0].isdigit() and inside[-1] in " =+-*/(~–":  # $5+$ 6, or $5 = $<<5>>
        return False
    if _SIGN_OF_MATHS.search(inside):
        return True
    if is_between_dollars and inside != inside.strip():
        return False
    if source.startswith("\\[") and inside.isalpha() and len(inside) > 1:  # \[sic\]
        return False
    return " " not in inside.strip() or not _WORD.search(inside)
