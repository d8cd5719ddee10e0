"""A pattern for each construct, in the verbose syntax, with ^ and $ at the ends of lines.

Each repetition is bounded, ends with its line, or gives up at the next opening of its kind, so that time is linear.
The bounds are generous judgements. Groups with these names have a meaning:

    title       Markdown that is translated
    tooltip     plain text that is translated
    attributes  name="value" and so on, of which those that hold prose are translated
    inside      what a pair encloses
    name, end   a tag's name, and the sign of an end tag
    label       would make a link of the match, if the page defined it
    formula     must look like mathematics
    script      JavaScript, in which any prose is left and named
    unclosed    is prose only if no later line could end it as a container
    earlier     the start of the construct, which is found by looking back
"""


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
_BEFORE_ITEM = r"(?= [ \t]++ \S )"
_QUOTED = r"""(?: "[^"\r\n]*+" | '[^'\r\n]*+' )"""
_BRACKETED = rf"(?: {_IN_PARAGRAPH} [^\[\]] | \[ [^\[\]\n]*+ \] )++"  # words, with [one level] of brackets
_NO_LINK = r"(?! [(\[] )"  # after a closing bracket

NOTE_TYPE = r"(?:note|tip|info|warning|danger|caution|details|code-group)\b"  # the usual ones of a container

# Attribute lists

_ATTRIBUTE = rf"""(?: [\#.][^\s{{}}]++ | [\w:-]++ = (?: {_QUOTED} | [^\s{{}}"']++ ) )"""  # #id, .class or width=3
_ATTRIBUTES = rf"""
    \{{ :? (?P<attributes>
        (?<=:) [^{{}}\n]++                                              # kramdown's {{: .wide}} and {{:toc}}
      | \ *+ (?:[\w-]++\ ++)? {_ATTRIBUTE} (?: [\s,]++ (?:{_ATTRIBUTE}|[\w-]++) )*+ \ *+
      | (?<= [)\]]\{{ ) \ *+ [\w-]++ \ *+                               # after a link: {{ download }}
      | =\w++ | -                                                       # Pandoc's {{=html}} and {{-}}
    ) \}}"""
ATTRIBUTE_LIST = rf"(?<!\$) {_ATTRIBUTES} | \\\{{\# [^\s{{}}]++ \}}"  # and MDX's \{#id}
HEADING_ATTRIBUTES = rf"(?<=\ ) \{{ \ *+ [\#.] [^{{}}\n]++ \}} {LINE_END} (?<= ^[ \t>]*+ \#{{1,6}}+ \ [^\n]* )"

# CommonMark

FENCE = rf"{LINE_START} (?P<fence> `{{3,}}+ (?=[^`\n]*+$) | ~{{3,}}+ ) (?P<attributes>{_REST})"
_OTHER_TICKS = r"(?! (?P=ticks)(?!`) ) `++"
CODE = rf"(?P<ticks>`++) (?: (?: {_IN_PARAGRAPH} [^`] | {_OTHER_TICKS} (?<!\n[ \t]*```) ){{1,999}}+ (?P=ticks) )?"
CODE_WITH_BAR = r"` (?=[^`\n|]*+\|) (?!\s) [^`\n]++ (?<!\s) ` (?!`)"  # `a|b`, which ends a cell only on GitHub
COMMENT = r"<!-- (?: (?!<!--|-->) [\s\S] )*+ -->"
COMMENT_BEFORE_TEXT = rf"{LINE_START} {COMMENT} (?= [ \t]*+ [^\s<] )"  # which most generators read as a paragraph
DEFINED_ADDRESS = rf"(?<= {LINE_START} \[ [^\[\]\n]++ \] ) :"  # so that [label]:https://a.b has no :https: in it
REST_OF_ADDRESS = r":// [^\s<>{}()\[\]`|]*+"
RAW_ELEMENT = r"<(?P<element>script|style|pre|textarea) (?=[\s>]) (?: (?!</?(?P=element)\b) [\s\S] )*+ (?=</)"
ESCAPE = r"\\ [!-/:-@\[-`{-~]"

# Hugo, Liquid, Jinja and Vue

_ARGUMENTS = r"""(?: "(?:[^"\\\n]|\\.)*+" | `[^`]*+` | (?![>%]\}\}|\{\{[<%]) [\s\S] )*+"""
SHORTCODE = rf"""
    \{{\{{[<%] \s*+ (?P<end>/?) \s*+ (?P<name>\w(?:[\w.-]|/(?=\w))*+)   # {{{{< figure
    (?P<attributes>{_ARGUMENTS}) [>%]\}}\}}                             # src="a.png" >}}}}
"""
SHOWN_SHORTCODE = rf"\{{\{{[<%]/\* {_ARGUMENTS} [>%]\}}\}}"  # {{</* figure */>}}
LIQUID_TAG = r"\{%[-+]? \s*+ (?P<end>(?:end)?) (?P<name>[\w-]++|\#) (?P<attributes>(?:(?!%\}|\{%)[\s\S])*+) %\}"
JINJA_COMMENT = r"\{\#[-\s] (?: (?!\#\}|\{\#) [\s\S] )*+ \#\}"  # {# a remark #}
VALUE = rf"(?=\{{\{{) {BRACES}"  # {{ page.title }}

# MkDocs

_ADMONITION = rf"{LINE_START} (?: !!! | \?\?\?\+? )"
_BEFORE_BODY = rf"(?= {_REST} {_NEXT_LINE} (?:[ \t>]*+\r?\n)*+ >*+ (?:\ \ |\t) )"  # which is indented
ADMONITION = rf"""
    {_ADMONITION} (?=\ ?[\w"])
    (?: [\w -]*+ "(?P<title>[^\r\n]*)" | \ ?[\w-]++ | {_BEFORE_BODY} [\w -]++ ) {LINE_END}   # ??? tip "Title"
"""
UNQUOTED_ADMONITION = rf"{_ADMONITION} \ (?: {NOTE_TYPE} | {_BEFORE_BODY} [\w-]++ ) \ (?P<title>{_REST})"  # !!! tip Go.
TAB = rf"""{LINE_START} ===[!+]{{0,2}} \ ++ "(?P<title>[^\r\n]*)" {LINE_END}"""  # === "Title"
SLASH_BLOCK = rf"""
    {LINE_START} /{{3,}}+ \ *+
    (?: html \ *+ \| {_REST} | [\w-]*+ (?: \ *+\|\ *+ (?P<title>{_REST}) )? ) {LINE_END}    # /// note | Title
"""
_API_OPTIONS = rf"""
    (?= {_NEXT_LINE} [ \t]++ (?:handler|options|selection|rendering|:\w++): )
    (?: {_NEXT_LINE} [ \t]++ (?!:::) \S {_REST} )++
"""
API_REFERENCE = rf"{LINE_START} :::\ [\w.]++ \ *+ {_API_OPTIONS}"  # ::: package.module, with indented options
API_HEADING = (
    rf"(?<= {LINE_START} (?P<earlier>\#{{1,6}}+\ *+) ) :::\ ?[\w.]++ \ *+ {LINE_END} (?:{_API_OPTIONS})?"  # ## ::: a.b
)
SNIPPET = rf"""
    {LINE_START} (?:
        --8<-- (?: {_NEXT_LINE} (?![ \t]*+--8<) {_REST} )++ {_NEXT_LINE} [ \t]*+ --8<-- {LINE_END}  # a file a line
      | ;?-++8<-++ {_REST}                                                                          # --8<-- "a.md"
    )"""
INCLUDE = r"\{! [^{}\n]++ (?<=!)\} | \{\*\ [^{}\n]++ (?<=\*)\}"  # {! a.md !} or {* a.py *}
ABBREVIATION = rf"{LINE_START} \*\[ [^\[\]\n]++ \]\ ?: \ *+ (?P<tooltip>{_REST})"  # *[WHO]: World Health Organization
CONTENTS = rf"{LINE_START} (?: \[TOC\] | \[\[ _?(?i:toc)_? \]\] ) {LINE_END}"
_KEY = rf"(?: [\w-]++ | {_QUOTED} )"
KEYS = rf"(?<![+\w]) \+\+ {_KEY} (?: \+{_KEY} ){{0,9}}+ \+\+"  # ++ctrl+c++
ICON = r"(?<![A-Za-z0-9]) : (?:material|octicons|fontawesome|simple)-[a-z0-9-]++ :"
EMOJI = r"(?<![A-Za-z0-9]) : (?: [0-9_]*+[a-z][a-z0-9_+-]*+ | [+-]1 | 100 ) : (?![A-Za-z0-9])"  # :smile: or :+1:
TRACKED_CHANGE = r"\{(?:\+\+|--|==|>>|~~) (?P<inside>[^{}]{1,999}?) (?:\+\+|--|==|<<|~~)\}"  # {++added++}
TRACKED_REPLACEMENT = r"~> (?= [^{}]{1,999}+ (?<=~~)\} )"  # in {~~old~>new~~}
MARKED = rf"(?<![=A-Za-z0-9]) == (?!\s) (?P<inside>(?:{_IN_PARAGRAPH}[^=])++) (?<!\s) == (?![=A-Za-z0-9])"
UNDERLINED = rf"(?<!\^) \^\^ (?!\s) (?P<inside>(?:{_IN_PARAGRAPH}[^^])++) (?<!\s) \^\^"
RAISED_OR_LOWERED = r"(?<=\w) (?P<sign>[~^]) (?:[\w+−-]|\\\ ){1,20}+ (?P=sign) (?!~) (?:[A-Z](?![a-z]))*+"  # H~2~O
# [words][http.Client], whose label a plugin or an included file may define
API_LINK = r"(?<![\w\]!]) \[ (?P<inside>[^\[\]\n]++) \]\[ (?P<label>[\w.-]++) \] (?!\()"
# Python-Markdown lets a line end between a link's words and its label.
SPLIT_LINK = rf"(?<![\]!]) \[ (?P<inside>(?P<label>[^\[\]]++)) \] {_NEXT_LINE} [ \t]*+ \[ [^\[\]\n]++ \] (?![(\[:])"
API_NAME = r"\[ (?P<label> `[\w.]++` | \w++(?:\.\w++)++ ) \]\[\]"  # [`http.Client`][]

# Containers, and other syntax that several generators share

COLONS_BEFORE_PROSE = rf"{LINE_START} :::++ \ (?!{NOTE_TYPE}) (?P<unclosed> \p{{L}}++ [,:]? \ \p{{L}} )"  # ::: Hi all
CONTAINER = rf"""
    {LINE_START} (?: :::++ | ::(?= [\w-]*+ (?:[\[{{]|\r?$) ) ) [ \t]*+ (?: \{{[\w-]++\}} | [\w.-]*+ )  # ::: tip
    (?: \[ (?P<title>{_BRACKETED}) \] | [ \t]++ (?![{{:]) (?P<title>[^\r\n]*?[^\s:]:?) )??            # [Title] or Title
    (?: [ \t]*+ \{{ (?!\{{) (?P<attributes>[^{{}}\n]*+) \}} )?                                        # {{.note}}
    (?: [ \t]*+ :::++ )? {LINE_END}
"""
OTHER_CONTAINER = rf"{LINE_START} ::: {_REST}"
ALERT = rf"(?<=>[ \t]*+) {LINE_START} \[![\w-]++\][+-]? (?: [ \t]++ (?P<title>{_REST}) )? {LINE_END}"  # > [!TIP] Title
IMPORTED_CODE = rf"{LINE_START} <<<\ ?[@./] {_REST}"  # <<< @/snippet.js
DEFINITION = rf"{LINE_START} : {_BEFORE_ITEM}"
TEXT_DIRECTIVE = rf"(?<![\w:]) :[a-z][\w-]*+ \[ (?P<inside>{_BRACKETED}) \] (?!\() (?:{_ATTRIBUTES})?"  # :abbr[words]
WIKI_LINK = rf"\[\[ (?P<label>[^\[\]\n]++) \]\] {_NO_LINK}"  # [[Page]]
WORDED_WIKI_LINK = rf"\[\[ [^\[\]|\n]++ \| (?P<inside>[^\[\]|\n]++) \]\] {_NO_LINK}"  # [[Page|words]]

# MDX and components

_IMPORT = r"""import \s (?: [\w\s{},*$]{1,999}? \b from \s*+ )? ["'][^\s"']++["'] (?= ; | [ \t]*+(?:\r?$|//|with\b) )"""
_EXPORT = r"""export \s (?=
      (?:const|let|var) \ ++ (?: [\w$]++\ *+= | [{\[] )
    | (?:async\ )? function\b [\w $*]*+ \( | class\ \w++\ (?:\{|extends\b)
    | default\ (?: function\b | [\w.]*+ (?:[({;]|\r?$) )
    | \{ | \*\ (?:from|as)\b )"""
MODULE = rf"""
    ^ (?: {_IMPORT} | {_EXPORT} )
    (?P<script> (?:
        {BRACES} | `[^`]*+` | [^\r\n] | {_NEXT_LINE} (?=[ \t]*+\S)      # up to a blank line,
      | {_NEXT_LINE} {_BLANK_LINES} (?= [ \t]++\S | [)\]] )             # unless that is inside brackets
    )*+ )"""
EXPRESSION = rf"(?P<script>{BRACES})"
JSX_COMMENT = r"\{/\* (?: (?!\*/|\{/\*) [\s\S] )*+ \*/\s*+\}"
_ELEMENT = r"< (?P<name>[A-Za-z][\w.-]*+)"
_COMPONENT = r"(?P<name>[A-Z]++[a-z][\w.]*+)"
_REST_OF_TAG = rf"""(?P<attributes> (?: \s (?: =\s*+"[^"]*+" | =\s*+'[^']*+' | {BRACES} | [^<>{{}}"'] )*+ )? ) /?>"""
ANY_TAG = rf"< (?P<end>/?) (?P<name>(?:[A-Za-z][\w.-]*+)?) {_REST_OF_TAG}"
JSX_TAG = rf"{_ELEMENT} (?= [^<>]*? \s (?: className= | [\w-]++=\{{(?![{{%]) | style=\{{\{{\s*+\w++: ) ) {_REST_OF_TAG}"
VUE_TAG = rf"{_ELEMENT} (?= [^<>]*? \s (?: v-[a-z] | [:@][\w.-]++= | \#\w++[=>] ) ) {_REST_OF_TAG}"  # <a :href="b">
VUE_SCRIPT = r"<script\ [^<>]*? \b setup \b (?: (?!</?script\b) [\s\S] )*+"
MARKDOWN_TAG = rf"""{_ELEMENT} (?= [^<>]*? \s markdown (?: [\s>] | =["']?(?:1|block|span) ) ) {_REST_OF_TAG}"""
# <Badge text="new">, <Badge/> or <Tabs><Tab>. Alone, <Name> is as likely a blank for the reader to fill in.
COMPONENT = rf"< {_COMPONENT} (?= (?:\s++[\w-]++)++ = | \s*+/> | >\s*+<[A-Z] ) {_REST_OF_TAG}"
END_TAG = rf"< (?P<end>/) {_COMPONENT} > | {LINE_START} < (?P<end>/) (?P<name>\w++) > {LINE_END}"

# Pandoc

TITLE_BLOCK = rf"""
    \A (?: (?: % | (?<=\n)\ (?=\ *+\S) ) (?=\s)                         # %, or the indentation of a further line
           (?: [ \t;]++ | (?P<title>[^;\r\n]++) )*+                     # a title, some authors or a date
           (?: {_NEXT_LINE} (?= %\s | \ ++\S ) )?
    )++"""
_DASHES = r"-{2,}+ (?: \ ++ -{2,}+ )++ \ *+"  # which mark a table's columns
_RULE = r"\ *+ --[- ]*+ (?=\r?$)"
_ROW = rf"(?!{_RULE}) \ *+ \S {_REST}"
GRID_TABLE = rf"{LINE_START} \+ (?:[-=:]++\+)++ \ *+ (?: {_NEXT_LINE} \ *+ [|+] {_REST} ){{2,}}+"
MULTILINE_TABLE = rf"""
    (?<= {_AFTER_BLANK_LINE} \ *+ )
    (?: -{{3,}}+ \ *+ {_NEXT_LINE} (?:{_ROW}{_NEXT_LINE})++ \ *+ )?     # a rule, and the header
    {_DASHES} {_NEXT_LINE}
    (?: (?:{_ROW}{_NEXT_LINE})++ {_BLANK_LINES} )++                     # rows, with blank lines between them
    {_RULE} (?! {_NEXT_LINE} \ *+ \S )
"""
SIMPLE_TABLE = rf"""
    (?<= {_AFTER_BLANK_LINE} \ *+ (?P<earlier>\S[^\n]*) \n \ *+ )       # the header
    {_DASHES} (?: {_NEXT_LINE} {_ROW} )++ (?: {_NEXT_LINE} {_RULE} )?
"""
CAPTION = rf"{LINE_START} Table: {_BEFORE_ITEM}"
NUMBERED_ITEM = rf"{LINE_START} (?: \#\. | \(@[\w-]*+\) ) {_BEFORE_ITEM}"  # #. or (@example)
_LETTER_OR_NUMBER = r"\(? (?: [a-z] | [ivx]{2,5} | [A-Z](?=\)|\.\ \ ) ) | \([0-9]{1,3}"
LETTERED_ITEM = rf"(?<= {LINE_START} (?P<earlier>{_LETTER_OR_NUMBER}) ) [.)] {_BEFORE_ITEM}"  # a. or (iv)
TILDE_DEFINITION = rf"{LINE_START} ~ {_BEFORE_ITEM}"
CITED_KEY = r"""
    (?<![\w/]) -?@ \w++ (?: [:.\#$%&+?<>~/-] \w++ )*+                   # @doe:1999
    (?: ,?\ (?:pp?|chap|sec|fig|vol)\.\ [0-9][0-9–-]*+ )?               # p. 33
"""
_SPACE = rf"(?: {_IN_PARAGRAPH} \s )"
_REMARK = rf"(?P<title> (?!-@) [^\s\[\];@]++ (?: {_SPACE}++ (?!-@) [^\s\[\];@]++ )*+ )"
# [see @doe, p. 3; also @roe]. It is one word to the sentence, so that a model cannot take a key out of it.
CITATION = rf"""
    (?<![\]!]) \[ (?P<label> (?:
        (?:{_REMARK} {_SPACE}++)? {CITED_KEY} ,? {_SPACE}*+ {_REMARK}? {_SPACE}*+ ;? {_SPACE}*+
    )++ ) \] {_NO_LINK}"""
INLINE_NOTE = rf"\^\[ (?P<inside>{_BRACKETED}) \] (?!\()"  # ^[a footnote]
SPAN = rf"(?<![\]!]) \[ (?!\^) (?P<inside>(?P<label>{_BRACKETED})) \] {_ATTRIBUTES}"  # [words]{.smallcaps}
HARD_SPACE = r"\\\ "

# LaTeX

DISPLAYED_FORMULA = rf"\$\$ (?: {_IN_PARAGRAPH} [^$\\`] | \\[\s\S] | \$(?!\$) )++ \$\$"
FORMULA_BLOCK = rf"{LINE_START} \$\$ {LINE_END} (?: [^$\\`] | \\[\s\S] )++ {LINE_START} \$\$ {LINE_END}"
INLINE_FORMULA = r"\$ (?![\s{]) (?:[^$\\\n`]|\\.)++ (?<!\s) \$ (?![0-9])"
BRACKETED_FORMULA = r"(?P<formula> \\\( (?:[^\\`]|\\[^()])++ \\\) | \\\[ (?:[^\\`]|\\[^\[\]])++ \\\] )"  # \(a\)
ESCAPED_FORMULA = r"\\ (?P<formula> \\[(\[] (?: (?!\\\\[()\[\]]) [^`] )++ \\\\[)\]] )"  # \\(a\\), as Hugo's themes ask
ENVIRONMENT = r"\\ (?: begin | (?P<end>end) ) \{ (?P<name>\w++\*?) \}"
TEXT_COMMAND = r"""
    \\ (?: text(?:bf|it|sl|sc|sf|rm) | emph | underline | (?:sub){0,2}section\*? | chapter\*? | caption | footnote )
    \{ (?P<inside> (?: [^{}] | \{[^{}]*+\} )++ ) \}
"""
COMMAND = rf"""
    (?: (?<![\w:.%\\]) | (?=\\[A-Za-z]++\{{) )                          # not the folders of C:\new\table
    \\ [A-Za-z]{{2,}}+ \*? (?: \[[^\[\]\n]*+\](?!\() | {BRACES} )*+     # \newpage or \cite[3]{{doe}}
    (?! (?<=[A-Za-z]) (?: \w | \\\w++\.\w ) )
"""
