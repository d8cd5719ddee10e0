"""Tells a line of code from a line of prose, with no fence to go by.

Prose that is taken for code stays untranslated, and nobody is told. So a line is code only if it has a shape that
prose never has, and no words that read as prose. The word lists are judgements.
"""

import re
from typing import Literal

from tonle.text.markup.html_names import names

# code: needs no context. header: is code if a body is indented under it, as "for item in items:" is.
# comment, doubtful: are code only beside code, as "# Sum" and "return total" are.
LineKind = Literal["code", "header", "comment", "doubtful", "prose"]

_TYPES = "int long short float double char bool boolean byte void string str unsigned auto var let const val mut"
_DECLARING = names(
    f"{_TYPES} public private protected static final abstract override virtual async def function func fn fun class "
    "struct enum interface typedef namespace package using import export extern local declare"
)
_CONTROL = names(
    "if elif elsif else for foreach while do switch case default try except catch finally with return yield await "
    "break continue pass raise throw throws assert del delete print echo puts end fi done esac then from global"
)
_SQL = names(
    "select from where join inner outer left right on group order by having limit offset insert into values update "
    "set create table alter drop add column distinct asc desc union all like between exists primary foreign key "
    "references index view database when"
)
_STARTS_STATEMENT = _DECLARING | _CONTROL
_KEYWORDS = _STARTS_STATEMENT | _SQL
_KEYWORDS |= names("in is not and or as of new lambda none null nil true false extends implements instanceof typeof")

# Programs whose names are no words, those that take a subcommand, and those that are also words.
_PROGRAMS = names(
    "sudo cd ls mkdir rmdir rm cp mv chmod chown grep sed awk wget ssh scp rsync pwd npx pytest gcc g++ javac cmake "
    "xargs ln df"
)
_TOOLS = names(
    "git pip pip3 npm pnpm yarn apt apt-get yum dnf brew conda cargo docker docker-compose kubectl helm systemctl uv "
    "poetry gem composer mvn gradle dotnet terraform go make"
)
_WORD_PROGRAMS = names(
    "cat find echo touch kill sort head tail export source python python3 node java ruby perl php bash sh curl tar "
    "unzip zip ping read date diff printf wc du ps"
)
_SUBCOMMANDS = names(
    "install uninstall add remove update upgrade init run build test start stop restart enable status clone commit "
    "push pull fetch checkout switch merge rebase reset stash branch diff log tag remote config create activate exec "
    "compose up ps apply sync publish require freeze get list"
)
_COMMANDS = _PROGRAMS | _TOOLS | _WORD_PROGRAMS
_MOST_BARE_ARGUMENTS = 2  # A judgement: "cd build" and "sudo make install" have no more.
_MODULES = (
    "os|sys|re|math|json|time|datetime|random|itertools|functools|collections|typing|logging|subprocess|argparse|"
    "asyncio|sqlite3|unittest|pathlib|numpy|pandas|scipy|torch|tensorflow|sklearn|matplotlib|seaborn|nltk|cv2"
)

_STRING = re.compile(
    r'"(?:[^"\\]|\\.){0,2000}+"'
    r"|(?<![^\W\dbfru])(?<!\w\w)'(?:[^'\\]|\\.){0,2000}+'"  # f'a', but not the apostrophe of "it's"
    r"|`[^`]{0,2000}+`"
)
_LAST_COMMENT = re.compile(r"\s(?:#\s|//|/\*).*|(?<=;) --.*")
_COMMENT = re.compile(r"#(?!#+ )|//|/\*|-- |<!--")  # but ## starts a heading
_WORDS_IN_A_ROW = re.compile(r"(?<![\w.$@%\\/<-])[A-Za-z][a-z']*+(?: [A-Za-z][a-z']*+(?![\w/]|\.\w))++")
_READS_AS_PROSE = re.compile(
    r"(?<![\w.$/-])(?:[Tt]he|your|you|[Pp]lease|are|was|were|should|must|cannot|could|does|which|that) [\w\"%]"
    r"|[^\W\d_a-zA-Z]{2}"  # a word of another script
    r"|\d (?!then|else|desc|asc|end|and)[a-z]{3,}$"  # 18 apples
    r"|\b\d++ \([A-Za-z]{3}|\d(?:k?g|ml|[kcm]m)$"  # 34 (women only), 200g
    r"|^\(?(?:[a-z]|[ivx]{2,4})\) [a-z]++ [a-z]"  # (a) pay rent;
    r"|\S\$[,.:]? [A-Za-z]"  # $x = 5$ holds
    r"| is (?!not |null)[a-z]{3}"
    r"|^--?[a-z]|[^\s=]  ++[a-z]++ \w"  # an option, or the column that explains one
    r"|^\w++\(\) [a-z]"  # open() failed
    r"|[\w)\"%][.?!]$"  # a sentence's end
)
# No command has these outside quotation marks.
_COMMON_WORD = re.compile(
    r" (?:an?|is|to|of|in|on|for|with|and|or|not|it|my|me|this|has|can|will|but|if|when|from|failed|fails)(?: |$)"
)
_OPTION_OR_PATH = re.compile(r" (?:--?[A-Za-z]|[.~]{0,2}/\w|\.(?: |$)|[\w/-]++\.[a-z]|\$[\w({]|[A-Z_]++=|\w++://|&& )")

_NAME = r"[A-Za-z_$][\w$]*+"
_MEMBER = rf"{_NAME}(?:(?:\.|->|::){_NAME}|\[[^\[\]]*+\])*+"  # self.rows[0]
# Whatever words these hold, they are a program's.
_UNMISTAKABLE = re.compile(
    r"""
      \#!/ | <\?php | /\*\*?(?:\ |$) | \#[\w-]++\ ?\{$
    | \#\ ?(?: include\ ?[<"] | (?:define|ifn?def)\ [A-Z_]{2} | pragma\ | endif$ )
    | >>>\ [a-z_][\w.]*+ (?: \ ?[-+*/=(\[] | $ )
    | Traceback\ \(most\ recent\ call\ last\)
    | File\ "[^"]++",\ line\ \d
    | at\ (?:new\ |async\ )?[\w$.<>/]++\ ?\( (?:[^()\ ]+:\d+|Native\ Method|Unknown\ Source) \)$
    | at\ \S+:\d+:\d+$
    | Exception\ in\ thread\ "
    | (?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)\ \S++\ HTTP/\d[\d.]*+$ | HTTP/\d[\d.]*+\ \d{3}(?:\ [A-Z]\w++)*+$
    | Content-Type:\ [a-z]++/[\w.+-]++(?:;|$) | Authorization:\ (?:Bearer|Basic)\ \S{8,}+$
    | (?:Caused\ by:\ )? (?:[a-z]\w*+\.){2,}+ \w+(?:Exception|Error)\b
    """,
    re.VERBOSE,
)
# The next patterns are matched with a line whose strings are emptied and whose last comment is gone.
_STATEMENT = re.compile(
    rf"""
      (?:async\ )? (?:def|function\*?|func|fn|fun|sub)\ [\w.]++ (?:\(|\ \(.*[{{:]$)  # def add(a, b):
    | class\ [A-Z]\w++ (?:\(.*\))?:$                                       # class Dog(Animal):
    | from\ [\w.]++\ import\ (?:[*(]|\w++(?:,|\ as\ |$))                   # from math import floor
    | import\ (?: (?:{_MODULES})\b | \w++\.[\w.*]++(?:;|$|\ as\ ) | \w++\ as\ \w\w$ )  # but not "import contacts"
    | import\ (?: .*from\ "" | "" | \($ )
    | package\ main$
    | FROM\ [a-z][\w/.-]*+:\w | (?:CMD|ENTRYPOINT)\ \[                     # a Dockerfile
    | (?:const|let|var|val)\ (?:mut\ )? (?:{_NAME}(?::\ [\w<>\[\]]++)?|[\[{{].*[\]}}])\ ?=  # let total = 0
    | (?!\w++\((?:e?s|ren)\)) (?:await\ |return\ |new\ )?                  # a call, but not file(s) or Price(USD)
      (?: {_NAME}(?:\.|->|::){_MEMBER} | [a-z]++[A-Z_]\w*+ | print\w*+ | [a-z]\w*+(?=\(.*(?:""|[,=(\[]|\(\))) )
      \((?:.*[)(,{{\[])?$
    | (?![A-Z][a-z]++[\ ,=]) {_MEMBER} (?:,\ ?{_MEMBER})*+ (?::\ [\w\[\]]++(?=\ ))?  # n += 1, but not Profit = a - b
      \ ?(?:[-+*/%|&:]?=|<-)\ ?
      (?! (?!(?:[Tt]rue|[Ff]alse|None|null)$) [A-Za-z\ ]++$ )              # nor n = number of people
      (?! [A-Za-z\ ]++ (?:[,;]\ \w++\ ?=\ ?[A-Za-z\ ]++)++ $ )             # nor m = male, f = female
      (?!%|\d[\d.,]*+\ [A-Za-z]{{2}}(?<!if)|[=>]) \S
    | [\[{{]\ ?[\[{{]?\ ?""\ ?[:,\]](?!\()                                    # {{"name": 1}}
    | return\ .*(?:\w[.(\[][a-z]\w|\ (?:==|[-+*/])\ )                      # return a + b
    | Dim\ \w++\ As\ | (?:Public\ |Private\ )?(?:Sub|Function)\ \w++\(     # Dim n As Integer
    | ""\ ?(?::|=>)\ ?(?:""|[-\d.]++|true|false|null|[\[{{].*),?$                 # "name": 1,
    | (?:[.\#]?[\w-]++[,:]?\ ?){{1,6}}+ \{{\ ?[a-z-]++:[^;{{}}]++;.*\}}$   # p {{ color: red; }}
    | (?:echo|printf?|puts|require)\ ""                                    # echo "Hello"
    | \w++\ ::\ .*(?:->|IO)                                                # size :: [a] -> Int
    | [\[{{] (?=.*[(*=:]) .*\ for\ [\w,\ ]+?\ in\ .*[\]}}]$                # [n * n for n in numbers]
    """,
    re.VERBOSE,
)
# A statement or a block of C, Java or JavaScript ends in ; or { and has a sign that the item of a list lacks.
_ENDS_LIKE_C = re.compile(r"(?:(?<!&[a-z]{2})(?<!&[a-z]{3})(?<!&[a-z]{4});|(?<![{\\])\{|;\ ?\}+)$")  # but not &amp;
_SHELL_BLOCK = re.compile(r"(?:if|while|for) .*; (?:then|do)(?:$| .*(?:fi|done)$)")  # if [ -f a ]; then
_SIGN_OF_C = re.compile(r"""=|\b[A-Za-z_]\w*+\((?!(?:e?s|ren)\))|\+\+|<<|>>|::|\w\[|^(?:if|for|while|switch) \(|\{$""")
_DECLARATION = re.compile(
    rf"(?:(?:{_TYPES.replace(' ', '|')}|public|private|static) )++[\w<>*, ]++;$(?<![a-z]{{4}};)"  # int n;
    r"|(?:return(?: (?:null|true|false|-?\d++|\w))?|break|continue);$"
    r"|(?:using|package|import) (?:namespace std|System|\w++\.[\w.*]++);$"
)
_HEADER = re.compile(
    r"(?:(?:if|elif|while|with|except|class|def) .+|for .+ in .+|try|else|except|finally):$"
    r"|(?:def|class|module) \w++$|for \w++ in \S++(?: do)?$|.* do(?: \|[\w, ]++\|)$"  # Ruby's have no colon
)
_SIGN_IN_HEADER = re.compile(r"\w[(\[_](?!e?s\))|[=!<>]=|\w\.[a-z]{2}|\b(?:None|True|False)\b")
# How a statement of SQL starts. "Select one from these" does too, so a query also needs one of the signs below.
_QUERY = re.compile(
    r"""
      select\ .+\ from\ \S | insert\ into\ \S++\ ?(?:\(|values|select) | update\ \S++\ set\ .+=
    | delete\ from\ \S++(?:\ where\ |(?<=;)$) | (?:create|alter|drop)\ (?:table|database|view|(?:unique\ )?index)\ \S
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SIGN_OF_QUERY = re.compile(
    r"\*|\w_\w|;$|\($|(?i:where) \S++ ?[=<>]"
    r"|^[A-Z]{4,} .*\b(?:FROM|INTO|SET|TABLE) [A-Z]?[a-z]"  # capitals for the keywords alone
)
# SELECT name, age
_SELECTION = re.compile(r"SELECT(?: DISTINCT)? (?:\*|[A-Z_]++\(|[A-Z]?[a-z][\w.]*+(?:,|$| AS ))")
# A closing bracket, a decorator, a chained call, a clause of SQL, an HTTP header, or any other assignment or call.
_DOUBTFUL = re.compile(
    r"""
      [\]\[(){}]++[;,]?$ | [)}\]]\ ?(?:else|catch|finally|while|from)\b | ""[,;]?$
    | @[\w.]++(?:\(|$) | \.[a-z]\w++\( | \.\.\.\ \d++\ more$
    | (?:SELECT|FROM|WHERE|AND|OR|ON|SET|VALUES|HAVING|LIMIT|UNION|BEGIN|END|(?:[A-Z]++\ )*?JOIN|[A-Z]++\ BY)\b
    | End\ (?:Sub|Function|If|Module)$
    | (?:Host|Accept|Connection|Cookie|Origin|Server|[A-Z]\w*+(?:-[A-Z]\w++)++):\ \S
    | [a-z]++(?:-[a-z]++)++\ =\ \S
    | [\w.$\[\]]++(?:\ ?[-+*/]?=\ ?\S|\(.*\)$) | .*;$
    """,
    re.VERBOSE,
)
_ERROR = re.compile(r"[\w.]{1,200}(?:Error|Exception)(?::|$)")  # the last line of a stack trace
_FIRST_WORD = re.compile(r"[\w+-]*+")
_FIRST_SIGNS = ("#", "@", "/", "./", "$", ">>>", "--", "<?", "<!", "...", ")", "}", "]")
_SIGN_OF_CODE = re.compile(r"[=;{\[(:<|]")
_SENTENCE_ENDS = (".", "?", "!", '."', "”", "។")
_FIRST_WORDS = _KEYWORDS | _COMMANDS | names("at module require Dim End RUN File Exception")
_LONGEST_LINE = 2000  # A judgement: only data and minified code have longer lines, and their start shows what they are.


def may_be_code(line: str) -> bool:
    """A quick test that most prose fails. The line has no white space at its ends."""
    first_word, _, _ = line.partition(" ")
    if first_word in _FIRST_WORDS or first_word.startswith(_FIRST_SIGNS):
        return True
    if line.endswith(_SENTENCE_ENDS):  # the sentence may be a comment, or an error's message
        return "#" in line or "//" in line or first_word.endswith(("Error:", "Exception:"))
    if first_word.isupper() and (first_word.lower() in _KEYWORDS or "HTTP/" in line):
        return True
    return _SIGN_OF_CODE.search(line) is not None or line.startswith('"')


def kind_of_line(line: str) -> LineKind:
    """What a line is by itself. It has no white space at its ends."""
    if not may_be_code(line):
        return "prose"
    line = line[:_LONGEST_LINE]
    if _UNMISTAKABLE.match(line):
        return "code"
    if _COMMENT.match(line):
        return "comment"
    if _ERROR.match(line):
        return "doubtful"
    syntax = _LAST_COMMENT.sub("", _STRING.sub('""', line)).rstrip()
    if _READS_AS_PROSE.search(syntax):
        return "prose"
    if _is_command(syntax):
        return "code"
    return _kind_of_syntax(syntax.removeprefix(">>> "))


def _kind_of_syntax(syntax: str) -> LineKind:
    words_in_a_row = _most_words_in_a_row(syntax)
    if words_in_a_row <= 2:  # a type and a name, or a table and its alias
        if _ENDS_LIKE_C.search(syntax) and (_SIGN_OF_C.search(syntax) or _DECLARATION.match(syntax)):
            return "code"
        if _SHELL_BLOCK.match(syntax):
            return "code"
        if _SELECTION.match(syntax) or (_QUERY.match(syntax) and _SIGN_OF_QUERY.search(syntax)):
            return "code"
    if words_in_a_row <= 1:
        if _STATEMENT.match(syntax):
            return "code"
        if _HEADER.match(syntax):
            return "code" if _SIGN_IN_HEADER.search(syntax) else "header"
        if _first_word(syntax) in _STARTS_STATEMENT:
            return "doubtful"
    if words_in_a_row <= 2 and _DOUBTFUL.match(syntax):
        return "doubtful"
    return "prose"


def _first_word(text: str) -> str:
    word = _FIRST_WORD.match(text)
    return word[0] if word else ""


def _most_words_in_a_row(syntax: str) -> int:
    """The most words that follow each other with no sign or keyword between them."""
    most = 0
    for words in _WORDS_IN_A_ROW.findall(syntax):
        count = 0
        for word in words.split():
            count = 0 if word in _KEYWORDS else count + 1
            most = max(most, count)
    return most


def _is_command(syntax: str) -> bool:
    """Whether this is a line for a shell, and no remark such as "git is slow" or "make tea"."""
    syntax = syntax.removeprefix("RUN ")
    command = syntax.removeprefix("$ ")
    program, *arguments = command.split() or [""]
    if _COMMON_WORD.search(command) or ": " in command:
        return False
    has_prompt = command != syntax and program[:1].islower()
    if program.startswith("./") or (has_prompt and program in _COMMANDS):
        return True
    # After a word such as "sort", an option must come soon.
    searched = " ".join([program, *arguments[:_MOST_BARE_ARGUMENTS]]) if program in _WORD_PROGRAMS else command
    if (has_prompt or program in _COMMANDS) and _OPTION_OR_PATH.search(searched):
        return True
    if program in _TOOLS and program not in ("go", "make"):
        subcommand, *rest = arguments or [""]
        return subcommand == "install" or (subcommand in _SUBCOMMANDS and len(rest) <= _MOST_BARE_ARGUMENTS)
    if program == "sudo" and arguments and arguments[0] in _COMMANDS:
        return True
    return program in _PROGRAMS and len(arguments) <= _MOST_BARE_ARGUMENTS
