"""The syntax that site generators and Pandoc add to Markdown: a table of constructs.

Patterns are in the verbose syntax, and the first that matches at a place wins. Each repetition is bounded, ends with
its line, or gives up at the next opening of its kind, so that time is linear. The bounds are generous judgements.

Groups with these names have a meaning:
    title       Markdown that is translated
    tooltip     plain text that is translated
    attributes  name="value" and so on, of which those that hold prose are translated
    inside      what a pair encloses
    name, end   a tag's name, and the sign of an end tag
"""

from typing import Literal, NamedTuple

Generator = Literal["mkdocs", "mdx", "vitepress", "hugo", "jekyll", "pandoc"]
Form = Literal[
    "literal",  # CommonMark's own, in which nothing else is looked for
    "fence",  # the first line of fenced code
    "block",  # whole lines
    "header",  # a line whose body is indented under it
    "marker",  # starts a line as a bullet does
    "table",  # has its columns at fixed places
    "word",  # stands in a sentence
    "formula",  # a word, or a block if it is alone on its lines. So are the next two
    "statement",
    "suffix",  # belongs to what it follows
    "pair",  # encloses words
    "tag",  # may have an end tag, in the same paragraph or a later one
]


class Construct(NamedTuple):
    form: Form
    starts: str  # what it may start with, with spaces between the choices
    pattern: str
    shows: Generator | None = None  # the generator that it is a sign of
    only_in: Generator | None = None  # elsewhere it is ordinary text


def _nested_braces(depth: int) -> str:
    inner = f"| {_nested_braces(depth - 1)}" if depth > 1 else ""
    return rf"\{{ (?: [^{{}}]++ {inner} )*+ \}}"


# After indentation, the marks of quotes, and a bullet if there is one.
LINE_START = r"(?<= ^ [ \t>]*+ (?: (?:[-+*:]|[0-9]{1,9}[.)]) [ \t]++ )? )"
LINE_END = r"(?= [ \t]*+ \r?$ )"
BRACES = rf"""(?: \{{ ["'`] [{{}}]++ ["'`] \}} | {_nested_braces(12)} )"""  # {'{'}, or {a({b: 1})}
_REST = r"[^\r\n]*+"
_NEXT_LINE = r"\r?\n"
_BLANK_LINES = r"(?: [ \t]*+ \r?\n )*+"
_AFTER_BLANK_LINE = r"(?<= \A | \A\r?\n | \n[ \t]*+\r?\n )"
_IN_PARAGRAPH = r"(?! \n [ \t>]*+ \r?\n )"  # before a character that does not start a blank line
_QUOTED = r"""(?: "[^"\r\n]*+" | '[^'\r\n]*+' )"""
_BRACKETED = rf"(?: {_IN_PARAGRAPH} [^\[\]] | \[ [^\[\]\n]*+ \] )++"  # words, with [one level] of brackets
_NO_LINK = r"(?! [(\[:] )"  # after a closing bracket
_ATTRIBUTE = rf"""(?: [\#.][^\s{{}}]++ | [\w:-]++ = (?: {_QUOTED} | [^\s{{}}"']++ ) )"""  # #id, .class or width=3
_ATTRIBUTES = rf"""
    \{{ (?P<attributes>
        : [^{{}}\n]++                                                   # kramdown's {{: .wide}} and {{:toc}}
      | \ *+ {_ATTRIBUTE} (?: [\s,]++ (?:{_ATTRIBUTE}|[\w-]++) )*+ \ *+
      | =\w++ | -                                                       # Pandoc's {{=html}} and {{-}}
    ) \}}"""
_TAG_ATTRIBUTES = rf"""(?P<attributes> (?: \s (?: =\s*+"[^"]*+" | =\s*+'[^']*+' | {BRACES} | [^<>{{}}"'] )*+ )? ) /?>"""
_COMPONENT = r"[A-Z]++[a-z][\w.]*+"
_ARGUMENTS = r"""(?: "(?:[^"\\\n]|\\.)*+" | `[^`]*+` | (?![>%]\}\}|\{\{[<%]) [\s\S] )*+"""
_DASHES = r"-{2,}+ (?: \ ++ -{2,}+ )++ \ *+"  # which mark a table's columns
_RULE = r"\ *+ -{3}[- ]*+ (?=\r?$)"
_ROW = rf"(?!{_RULE}) \ *+ \S {_REST} {_NEXT_LINE}"
_TEXT_COMMAND = (
    r"(?: text(?:bf|it|sl|sc|sf|rm) | emph | underline | (?:sub){0,2}section\*? | chapter\*? | caption | footnote )"
)

_COMMONMARK = [
    Construct("fence", "``` ~~~", rf"{LINE_START} (?P<fence> `{{3,}}+ (?=[^`\n]*+$) | ~{{3,}}+ )"),
    Construct(
        "literal",
        "`",
        rf"(?P<ticks>`++) (?: (?: {_IN_PARAGRAPH} [^`] | (?!(?P=ticks)(?!`)) `{{1,2}}+(?!`) ){{1,999}}+ (?P=ticks) )?",
    ),
    Construct("statement", "<!--", r"<!-- (?: (?!<!--|-->) [\s\S] )*+ -->", only_in="mdx"),
    Construct("literal", "<!--", r"<!-- (?: (?!<!--|-->) [\s\S] )*+ -->"),
    Construct("literal", "://", r":// [^\s<>{}()\[\]`|]*+"),
    # The parser reads the attributes of a heading.
    Construct(
        "literal", "{", rf"(?<=\ ) \{{ \ *+ [\#.] [^{{}}\n]++ \}} {LINE_END} (?<= ^[ \t>]*+ \#{{1,6}}+ \ [^\n]* )"
    ),
]

_MKDOCS = [
    # !!! note "Title", ???+ tip inline end, and the tab === "Title"
    Construct(
        "header",
        "!!! ???",
        rf"""{LINE_START} (?:!!!|\?\?\?\+?) (?=\ ?[\w"]) [\w -]*+ (?: "(?P<title>[^\r\n]*)" )? {LINE_END}""",
        "mkdocs",
    ),
    Construct("header", "!!! ???", rf"{LINE_START} (?:!!!|\?\?\?\+?) \ [\w-]++ \ (?P<title>{_REST})"),
    Construct("header", "===", rf"""{LINE_START} ===[!+]{{0,2}} \ ++ "(?P<title>[^\r\n]*)" {LINE_END}""", "mkdocs"),
    # /// note | Title
    Construct(
        "block",
        "///",
        rf"{LINE_START} /{{3,}}+ \ *+ (?: html\ *+\|{_REST} | [\w-]*+ (?: \ *+\|\ *+ (?P<title>{_REST}) )? ) {LINE_END}",
        "mkdocs",
    ),
    # mkdocstrings' ::: package.module, with its options
    Construct(
        "block",
        ":::",
        rf"""
        {LINE_START} :::\ [\w.]++ \ *+ (?= {_NEXT_LINE} [ \t]++ (?:handler|options|selection|rendering): )
        (?: {_NEXT_LINE} [ \t]++ (?!:::) \S {_REST} )++""",
        "mkdocs",
    ),
    # Snippets: a list of files between two marks, or one file
    Construct(
        "block",
        "--8<-",
        rf"{LINE_START} --8<-- (?: {_NEXT_LINE} (?![ \t]*+--8<) {_REST} )++ {_NEXT_LINE} [ \t]*+ --8<-- {LINE_END}",
        "mkdocs",
    ),
    Construct("block", "--8<- -8<- ;--8<-", rf"{LINE_START} ;?-++8<-++ {_REST}", "mkdocs"),
    Construct("statement", "{! {*", r"\{! [^{}\n]++ (?<=!)\} | \{\*\ [^{}\n]++ (?<=\*)\}"),  # {! file.md !}
    Construct(
        "block", "*[", rf"{LINE_START} \*\[ [^\[\]\n]++ \]\ ?: \ *+ (?P<tooltip>{_REST})"
    ),  # *[WHO]: World Health…
    Construct("block", "[TOC] [[", rf"{LINE_START} (?: \[TOC\] | \[\[ _?(?i:toc)_? \]\] ) {LINE_END}"),
    Construct(
        "word", "++", rf"(?<![+\w]) \+\+ (?:[\w-]++|{_QUOTED}) (?: \+ (?:[\w-]++|{_QUOTED}) ){{0,9}}+ \+\+", "mkdocs"
    ),  # ++ctrl+c++
    Construct("word", ":", r"(?<![A-Za-z0-9]) : (?:material|octicons|fontawesome|simple)-[a-z0-9-]++ :", "mkdocs"),
    Construct(
        "word",
        ":",
        r"(?<![A-Za-z0-9]|\w:(?<!:[\w+-]++:)) : (?: [0-9_]*+[a-z][a-z0-9_+-]*+ | [+-]1 | 100 ) : (?![A-Za-z0-9])",
    ),  # :smile:
    # Tracked changes: {++added++}, {--deleted--}, {==marked==}, {>>comment<<} and {~~old~>new~~}
    Construct(
        "pair",
        "{++ {-- {== {>> {~~",
        r"\{(?:\+\+|--|==|>>|~~) (?P<inside>[^{}]{1,999}?) (?:\+\+|--|==|<<|~~)\}",
        "mkdocs",
    ),
    Construct("word", "~>", r"(?<=\S) ~> (?=[^{}]{1,999}+\})"),
    Construct(
        "pair",
        "==",
        rf"(?<![=A-Za-z0-9]) == (?![\s=]) (?P<inside>(?:{_IN_PARAGRAPH}[^=])++) (?<!\s) == (?![=A-Za-z0-9])",
    ),
    Construct("pair", "^^", rf"(?<!\^) \^\^ (?!\s) (?P<inside>(?:{_IN_PARAGRAPH}[^^])++) (?<!\s) \^\^"),
    Construct(
        "suffix", "~ ^", r"(?<=\w) (?P<sign>[~^]) [\w+−-]{1,20}+ (?P=sign) (?!~) (?:[A-Z][a-z]?(?![a-z]))*+"
    ),  # H~2~O
    # A link to an object of mkdocstrings: [the client][httpx.Client]
    Construct("pair", "[", r"(?<![\w\]!]) \[ (?P<inside>[^\[\]\n]++) \]\[ (?P<label>\w++(?:[.-]\w++)++) \]"),
    Construct("word", "[`", r"\[ (?P<label>`[\w.]++`) \]\[\]"),
]

_TEMPLATES = [
    Construct("statement", "{{</* {{%/*", rf"\{{\{{[<%]/\* {_ARGUMENTS} [>%]\}}\}}", "hugo"),  # one that is only shown
    Construct(
        "tag",
        "{{< {{%",
        rf"\{{\{{[<%] \s*+ (?P<end>/?) \s*+ (?P<name>\w(?:[\w.-]|/(?=\w))*+) (?P<attributes>{_ARGUMENTS}) [>%]\}}\}}",
        "hugo",
    ),
    # Liquid and Jinja
    Construct(
        "tag",
        "{%",
        r"\{%[-+]? \s*+ (?P<end>(?:end)?) (?P<name>[\w-]++|\#) (?P<attributes>(?:(?!%\}|\{%)[\s\S])*+) %\}",
        "jekyll",
    ),
    Construct("statement", "{#", r"\{\#[-\s] (?: (?!\#\}|\{\#) [\s\S] )*+ \#\}"),
    Construct("word", "{{", rf"(?=\{{\{{) {BRACES}"),  # {{ page.title }}, which Vue has too
]

_CONTAINERS = [
    # ::: tip Title, :::tip[Title]{#id}, ::: {.note title="Title"} and the ::: that ends each
    Construct(
        "block",
        "::",
        rf"""
        {LINE_START} (?: :::++ | ::(?=[\w-]*+(?:[\[{{]|\r?$)) ) [ \t]*+ (?: \{{[\w-]++\}} | [\w.-]*+ )
        (?: \[ (?P<title>{_BRACKETED}) \] | [ \t]++ (?![{{:]) (?P<title>[^\r\n]*?[^\s:]:?) )??
        (?: [ \t]*+ \{{ (?!\{{) (?P<attributes>[^{{}}\n]*+) \}} )? (?: [ \t]*+ :::++ )? {LINE_END}""",
    ),
    Construct("block", ":::", rf"{LINE_START} ::: {_REST}"),
    Construct(
        "block", "[!", rf"(?<=>[ \t]*+) {LINE_START} \[![\w-]++\][+-]? (?: [ \t]++ (?P<title>{_REST}) )? {LINE_END}"
    ),  # > [!TIP] Title
    Construct("block", "<<<", rf"{LINE_START} <<<\ ?[@./] {_REST}", "vitepress"),  # <<< @/snippet.js
    Construct("marker", ":", rf"{LINE_START} : (?=[ \t]++\S)"),  # before a definition
    Construct("suffix", "{ \\{#", rf"(?<!\$) (?: \\(?=\{{\#) )? {_ATTRIBUTES} | \\\{{\# [\w-]++ \\\}}"),
    Construct(
        "pair", ":", rf"(?<![\w:]) :[a-z][\w-]*+ \[ (?P<inside>{_BRACKETED}) \] (?!\() (?:{_ATTRIBUTES})?"
    ),  # :abbr[words]
    Construct("pair", "[[", rf"\[\[ [^\[\]|\n]++ \| (?P<inside>[^\[\]|\n]++) \]\] {_NO_LINK}"),  # [[Page|words]]
    Construct("word", "[[", r"\[\[ (?P<label>[^\[\]\n]++) \]\] (?![(\[])"),
]

_COMPONENTS = [
    # A module's statements go on to a blank line that is outside all brackets.
    Construct(
        "block",
        "import export",
        rf"""
        ^ (?: import \s (?: [\w\s{{}},*$]{{1,999}}? \b from \s*+ )? ["'][^\s"']++["'] (?= ; | [ \t]*+(?:\r?$|//|with\b) )
            | export \s (?= (?:const|let|var)\ ++(?:[\w$]++\ *+=|[{{\[]) | (?:async\ )?function\b[\w $*]*+\( | class\ [A-Z]
                          | default\ (?:function\b|[\w.]*+(?:[({{;]|\r?$)) | \{{ | \*\ (?:from|as)\  ) )
        (?: {BRACES} | `[^`]*+` | [^\r\n] | {_NEXT_LINE} (?=[ \t]*+\S) | {_NEXT_LINE} {_BLANK_LINES} (?=[ \t]++\S|[)\]]) )*+""",
        "mdx",
    ),
    Construct("statement", "{/*", r"\{/\* (?: (?!\*/|\{/\*) [\s\S] )*+ \*/\s*+\}", "mdx"),
    Construct("formula", "{", BRACES, only_in="mdx"),
    Construct("tag", "<", rf"< (?P<end>/?) (?P<name>(?:[A-Za-z][\w.-]*+)?) {_TAG_ATTRIBUTES}", only_in="mdx"),
    Construct("literal", "<script", r"<script\ [^<>]*? \b setup \b (?: (?!</?script\b) [\s\S] )*+", "vitepress"),
    Construct(
        "literal", "<", r"<(?P<element>script|style|pre|textarea)(?=[\s>]) (?: (?!</?(?P=element)\b) [\s\S] )*+ (?=</)"
    ),
    # Elsewhere the parser reads HTML, but for the tags that it would not know, or that hold Markdown.
    Construct(
        "tag",
        "<",
        rf"< (?P<name>[A-Za-z][\w.-]*+) (?= [^<>]*? \s (?: className= | [\w-]++=\{{(?![{{%]) | style=\{{\{{ ) ) {_TAG_ATTRIBUTES}",
        "mdx",
    ),
    Construct(
        "tag",
        "<",
        rf"< (?P<name>[A-Za-z][\w.-]*+) (?= [^<>]*? \s (?: v-[a-z] | [:@][\w.-]++= | \#\w++[=>] ) ) {_TAG_ATTRIBUTES}",
        "vitepress",
    ),
    Construct(
        "tag",
        "<",
        rf"""< (?P<name>[a-z]\w*+) (?= [^<>]*? \s markdown (?: [\s>] | =["']?(?:1|block|span) ) ) {_TAG_ATTRIBUTES}""",
    ),
    Construct(
        "tag",
        "<",
        rf"< (?P<name>{_COMPONENT}) (?= \s++ [\w-]++ (?:\s++[\w-]++)*+ = | \s*+/> | >\s*+<[A-Z] ) {_TAG_ATTRIBUTES}",
    ),
    Construct("tag", "</", rf"< (?P<end>/) (?P<name>{_COMPONENT}) >"),
]

_PANDOC = [
    # The title, authors and date
    Construct(
        "block",
        "%",
        rf"""
        \A (?: (?: % | (?<=\n)\ (?=\ *+\S) ) (?=\s) (?: [ \t;]++ | (?P<title>[^;\r\n]++) )*+ (?: {_NEXT_LINE} (?=%\s|\ ++\S) )? )++""",
        "pandoc",
    ),
    Construct(
        "table",
        "+-- +== +:-",
        rf"{LINE_START} \+ (?:[-=:]++\+)++ \ *+ (?: {_NEXT_LINE} \ *+ [|+] {_REST} ){{2,}}+",
        "pandoc",
    ),
    # A table whose rows take several lines, and one whose rows take one each. The header of that is the line before.
    Construct(
        "table",
        "--",
        rf"""
        (?<= {_AFTER_BLANK_LINE} \ *+ ) (?: -{{3,}}+ \ *+ {_NEXT_LINE} (?:{_ROW})++ \ *+ )? {_DASHES} {_NEXT_LINE}
        (?: (?:{_ROW})++ {_BLANK_LINES} )++ {_RULE} (?! {_NEXT_LINE} \ *+ \S )""",
        "pandoc",
    ),
    Construct(
        "table",
        "--",
        rf"""
        (?<= {_AFTER_BLANK_LINE} \ *+ (?P<header>\S[^\n]*) \n \ *+ ) {_DASHES}
        (?: {_NEXT_LINE} (?!{_RULE}) \ *+ \S {_REST} )++ (?: {_NEXT_LINE} {_RULE} )?""",
        "pandoc",
    ),
    Construct("marker", "Table:", rf"{LINE_START} Table: (?=\ ++\S)", only_in="pandoc"),
    Construct("marker", "#. (@", rf"{LINE_START} (?: \#\. | \(@[\w-]*+\) ) (?=[ \t]++\S)", "pandoc"),
    Construct("marker", "~", rf"{LINE_START} ~ (?=[ \t]++\S)", only_in="pandoc"),
    Construct(
        "marker",
        ". )",
        rf"(?<= {LINE_START} (?P<header> \(? (?:[a-z]|[ivx]{{2,5}}|[A-Z](?=\)|\.\ \ )) | \([0-9]{{1,3}} ) ) [.)] (?=[ \t]++\S)",
        only_in="pandoc",
    ),
    # A line of verse or of an address, unless it is under a row of a table
    Construct(
        "marker", "|", rf"(?<= {_AFTER_BLANK_LINE} | ^\|[^|\n]*+\n ) \| \ ++ (?= [^|\s][^|\n]*+ $ (?!\n[|:\ ]*+-) )"
    ),
    Construct(
        "word", "[@ [-@", rf"(?<!\]) \[ (?P<label>-?@[^\[\]]++) \] (?![(\[]) (?!:(?<=^[^\n\]]*+\]:))"
    ),  # [@doe, p. 3]
    Construct(
        "pair",
        "[",
        rf"(?<![\]!]) \[ (?=[^\[\]@]*+(?<=[\s-])@\w) (?P<inside>(?P<label>[^\[\]]++)) \] {_NO_LINK}",
        "pandoc",
    ),  # [see @doe]
    Construct(
        "word",
        "@ -@",
        r"(?<![\w/]) -?@ \w++ (?:[:.\#$%&+?<>~/-]\w++)*+ (?: ,\ (?:pp?|chap|sec|fig|vol)\.\ [0-9][0-9–-]*+ )? ;?",
        only_in="pandoc",
    ),
    Construct("pair", "^[", rf"\^\[ (?P<inside>{_BRACKETED}) \] (?!\()", "pandoc"),  # ^[a footnote]
    Construct(
        "pair", "[", rf"(?<![\]!]) \[ (?!\^) (?P<inside>(?P<label>{_BRACKETED})) \] {_ATTRIBUTES}", "pandoc"
    ),  # [words]{.smallcaps}
]

_LATEX = [
    Construct("formula", "$$", rf"\$\$ (?: {_IN_PARAGRAPH} [^$\\`] | \\[\s\S] | \$(?!\$) )++ \$\$"),
    Construct("block", "$$", rf"{LINE_START} \$\$ {LINE_END} (?: [^$\\`] | \\[\s\S] )++ {LINE_START} \$\$ {LINE_END}"),
    Construct("literal", "$", r"\$ (?![\s{]) (?:[^$\\\n`]|\\.)++ (?<!\s) \$ (?![0-9])"),
    Construct("formula", "\\", r"(?P<formula> \\\( (?:[^\\`]|\\[^()])++ \\\) | \\\[ (?:[^\\`]|\\[^\[\]])++ \\\] )"),
    Construct(
        "formula", "\\", r"\\ (?P<formula> \\[(\[] (?: (?!\\\\[()\[\]]) [^`] )++ \\\\[)\]] )"
    ),  # as Hugo's themes ask
    Construct("tag", "\\", r"\\ (?: begin | (?P<end>end) ) \{ (?P<name>\w++\*?) \}"),
    Construct("pair", "\\", rf"\\ {_TEXT_COMMAND} \{{ (?P<inside> (?: [^{{}}] | \{{[^{{}}]*+\}} )++ ) \}}", "pandoc"),
    # \newpage and \cite[3]{doe}, but not the folders of C:\new\table
    Construct(
        "formula",
        "\\",
        rf"(?: (?<![\w:.%\\]) | (?=\\[A-Za-z]++\{{) ) \\ [A-Za-z]{{2,}}+ \*? (?: \[[^\[\]\n]*+\](?!\() | {BRACES} )*+ (?![\w]|\\\w++\.\w)",
    ),
    Construct("literal", "\\", r"\\ [!-/:-@\[-`{-~]"),
]

CONSTRUCTS = [*_COMMONMARK, *_TEMPLATES, *_MKDOCS, *_CONTAINERS, *_COMPONENTS, *_PANDOC, *_LATEX]
