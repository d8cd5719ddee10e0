"""What a program reads among its messages or in XML, and so must stay: date patterns, key chords and the like.

Patterns are in the verbose syntax. Their bounds are judgements, meant to be longer than real messages need.
"""

import re
from collections.abc import Callable

from tonle.text.markup.html_names import names
from tonle.text.masking.placeholders import PRINTF_CONVERSION
from tonle.text.scripts import has_letters
from tonle.text.units.builder import HiddenText
from tonle.text.units.unit import TagKind, Unit, text_of

# Keys that stand among the messages of menus and pages. A judgement, from the props of common interface components.
SETTING_NAMES = names(
    "id slug icon color variant align position size layout theme type class className component href route target"
)

_LONGEST_LITERAL = 500  # characters
# A quick test that most sentences pass: three words in lower case, the first with a vowel that no date has.
_PLAINLY_PROSE = re.compile(r"(?:[A-Za-z]++[ ,]++){0,6}?[a-df-hj-np-tv-z]*+[eiou][a-z]*+ [a-z]++ [a-z]")

# A field of a date, as CLDR, Java, .NET, Qt and Moment write it. Add, May and Mass are made of no such fields.
_LONG_FIELD = r"(?:y{2,4}|Y{2,4}|M{2,5}|L{3,4}|d{2,4}|D{2,4}|E{3,4}|c{3,4}|Q{3,4}|HH|hh|kk|mm|ss|SSS|fff)"
_FIELDS = rf"(?: [yMdE]? {_LONG_FIELD} (?:T?{_LONG_FIELD}){{0,6}} [dyZ]? )"  # MMMM, yyyyMMdd, yMMMd
_SHORT_FIELD = r"(?: [A-Za-z] | Do | jS | AP | ap | tt | aa | TT | [zZX]{2,4} | SS | ww | AM/PM )"
_DATE_FIELD = re.compile(rf"\b{_FIELDS}\b", re.VERBOSE | re.ASCII)
_SEPARATOR = r"(?:[^\w&~]|[\d年月日時时分秒년월일])*+"  # but not the accelerator's mark in A&dd
_DATE = re.compile(rf"{_SEPARATOR} (?: (?:{_FIELDS}|{_SHORT_FIELD}) (?![A-Za-z]) {_SEPARATOR} )++", re.VERBOSE)
_LETTERS = re.compile(
    r"(?!(?i:.*?(?:n/a|[ap]\.m\.|e\.g\.|i\.e\.)))"  # these are words
    rf"{_SEPARATOR}(?:(?:jS|[A-Za-z])(?![A-Za-z]){_SEPARATOR}){{2,}}+"  # PHP's and Django's F j, Y
)
_QUOTED = re.compile(r"""'[^']*+'|"[^"]*+"|\[[^\[\]]*+\]|\\.""")  # a pattern's own words: 'at', [at], \a\t, [Red]
_NUMBER = re.compile(r"(?=.*?(?:\#,?\#|\#0|0\.0))[\W0_Ee]++")  # #,##0.00 and 0.00E+00
_STRFTIME = re.compile(
    rf"""(?: [\W\d_]*? (?: %[-_0^\#:]?[EO][A-Za-z] | %[_^:][A-Za-z] | %{PRINTF_CONVERSION} ) [TZ]? )++ [\W\d_]*+""",
    re.VERBOSE,
)

_MODIFIER = r"(?i:ctrl|control|alt|altgr|shift|cmd|command|meta|super|option|opt|win|mod|fn|c\w{2,6}or[cC]\w{3,6})"
_KEY = r"""
    (?: (?i: f[0-9]{1,2} | enter | return | tab | space | esc(?:ape)? | del(?:ete)? | backspace | ins(?:ert)? | home
           | end | (?:arrow)?(?:up|down|left|right) | page\ ?(?:up|down) | pg(?:up|dn|down) | plus | minus )
      | [^\s(){}%]
    )"""
_CHORD = rf"(?: (?:{_MODIFIER}(?:\ \+\ |[+-])){{1,4}} (?:{_MODIFIER}|{_KEY}) (?!\w) )"
_GLOB = r"(?: \*\.[\w*?\[\]+-]{1,40}+ (?:\.\w{1,9}+){0,3}+ )"  # *.txt, *.tar.gz, *.*
_GLOBS = rf"(?: {_GLOB} (?:[;,\ ]{{1,2}}{_GLOB})*+ )"
_MEDIA = r"(?:text|image|audio|video|application|font|multipart|message|model|inode|x-[a-z-]++)"
_MEDIA_TYPE = rf"{_MEDIA} / (?!{_MEDIA}s?\b(?![.+-])) [\w.+*-]++ (?:;\ ?\w++=[\w-]++)?"  # but not audio/video
_LENGTH = r"-?[0-9.]++(?:px|r?em|pt|vh|vw)"
_CSS_WORD = rf"(?: {_LENGTH} | \#[0-9a-fA-F]{{3,8}}+ | (?:rgb|hsl)a?\([^()]*+\) )"
_CSS_PROPERTY = r"""
    (?: (?:font|text|background|border|margin|padding|line|min|max|flex|white|vertical|list|overflow)-[a-z-]++
      | background | border | margin | padding | color | display | direction | float | font | width | height | opacity
    )"""

# Each is the whole of a message.
_WHOLE_RULES = {
    "Ctrl+K Ctrl+S": rf"{_CHORD} (?:,?\ (?:{_CHORD}|[A-Z]))*+",
    "<Primary><Shift>z": rf"(?:<(?:{_MODIFIER}|Primary)>)++ \w++",
    "*.png;*.jpg": rf"{_GLOBS};? | \.\w++ (?:[,;\ ]++\.\w++)*+",
    "image/png, image/*": rf"{_MEDIA_TYPE} (?:[,;\ ]++{_MEDIA_TYPE})*+ ;?",
    "zh-Hans-CN": r"""
        en (?:[-_][a-z]{2})?
        | (?:[a-z]{2}[-_]|[a-z]{3}_) (?:(?:Han[st]|Latn|Cyrl|Arab)(?:[-_][A-Z]{2})?|[A-Z]{2}|419) (?:[.@][\w-]++)?
        """,
    "ltr": r"(?i:ltr|rtl|utf-?8) | true | false | null | translator[-_]credits",
    "default:LTR": r"[a-z]++ (?::\w++)++",  # GTK's settings
    "1px solid #ccc": rf"(?=.*?{_CSS_WORD}) (?: (?:{_CSS_WORD}|0|solid|dashed|dotted|auto) \ ? )++",
    "font-weight: bold; color: red": rf"""
        (?= [a-z]++- | .*; | .*?{_CSS_WORD} )  # but not "color: red" or "width: %d"
        {_CSS_PROPERTY} :[^:;]++ (?: ;\s*+ [a-z-]++ :[^:;]++ )*+ ;?
        """,
    "p { color: red }": rf"(?: [\w\s.\#,:>*-]++ \{{ \s*+ {_CSS_PROPERTY} : [^{{}}]++ \}} \s*+ )++",
    r"^[a-z]+\d*$": r"""
        \^ (?=\S*?[\[\\(|$]) (?: \S++ | .*\$ )
        | (?=\S*? (?: \\[dws][+*{] | \[\^?(?:a-z|A-Z|0-9)[^\]]*+\][+*{] | \(\?[:i=!] | \(\.[*+]\??\) )) \S++
        """,
    "'Noto Sans', Arial, sans-serif": r"""
        (?: ["']?[\w-]++(?:\ [A-Z0-9]\w*+){0,4}+["']? ,\ ? )++ (?:sans-serif|serif|monospace|cursive|system-ui)
        (?: ,\ ?["']?[\w\ -]++["']? )*+ ;?
        | sans-serif | '? (?:Sans|Serif|Monospace) (?:\ Bold|\ Italic)* \ [0-9]++ '?
        """,
}
_WHOLE = re.compile("|".join(f"(?:{rule})" for rule in _WHOLE_RULES.values()), re.VERBOSE)

# These also stay inside prose. A filter parts the descriptions around it, as in: Images (*.png);;All files (*)
_INSIDE = re.compile(
    rf"""
      (?P<filter> \ ?\(\ ?(?:{_GLOBS}|\*)\ ?\) (?:;;)? | \|{_GLOBS}\|? | ^(?:{_GLOBS}|\*)\| )
    | (?<![\w*]) {_GLOBS}
    | \b {_CHORD}
    | \b [A-Z]{{1,4}} &&? [A-Z0-9]{{1,2}} \b  # R&D, and MI&DI, which cannot be told from it
    | \b (?: [dDMhH][/.:-] ){{0,2}} {_FIELDS} (?: [/.:-] (?:{_FIELDS}|[dDM]) ){{1,5}} \b  # DD/MM/YYYY
    | \b (?: [dDMhH][/.:-] ){{1,2}} {_FIELDS} \b                                          # h:mm
    | %-?[HIkl] : %M (?: :%S )? | %Y [/.-] %m [/.-] %d | %[dm] [/.-] %[dm] [/.-] %[Yy]    # %H:%M
    """,
    re.VERBOSE | re.MULTILINE,
)
_SIGN_OF_INSIDE = re.compile(r"[*+&]|[dDMhHyYm][/.:-][dDMmyYs%]|(?:trl|TRL|lt|ift)-")


def is_literal(message: str) -> bool:
    """Whether a whole message is for a program to read."""
    text = message.strip()
    if len(text) > _LONGEST_LITERAL or _PLAINLY_PROSE.match(text):
        return False
    if _WHOLE.fullmatch(text) or _LETTERS.fullmatch(text) or ("%" in text and _STRFTIME.fullmatch(text)):
        return True
    unquoted = _QUOTED.sub(" ", text)
    if _DATE.fullmatch(unquoted):
        return bool(_DATE_FIELD.search(unquoted) or ("\\" in text and _LETTERS.fullmatch(unquoted)))
    return bool(_NUMBER.fullmatch(unquoted))


def keep_literals(unit: Unit, change: Callable[[Unit], Unit | None]) -> Unit | None:
    """Change a message with tags in the place of its key chords, date patterns and file filters."""
    if not any(isinstance(part, str) and _SIGN_OF_INSIDE.search(part) for part in unit):
        return change(unit)
    hidden = HiddenText(unit, _literals_in)
    if not has_letters(text_of(hidden.unit)):
        return unit
    changed = change(hidden.unit)
    return None if changed is None else hidden.restore(changed)


def _literals_in(text: str) -> list[tuple[int, int, TagKind]]:
    return [(*match.span(), "break" if match["filter"] else "object") for match in _INSIDE.finditer(text)]
