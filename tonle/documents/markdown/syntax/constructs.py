"""The table of constructs. Where several match at one place, the first wins."""

from typing import Literal, NamedTuple

from tonle.documents.markdown.syntax import patterns

Dialect = Literal["mkdocs", "mdx", "vitepress", "hugo", "jekyll", "pandoc"]
Form = Literal[
    "literal",  # is left to the parser, and nothing else is looked for in it
    "fence",  # the first line of fenced code
    "block",  # whole lines
    "header",  # a line whose body is indented under it
    "marker",  # starts a line as a bullet does
    "table",  # has its columns at fixed places
    "word",  # stands in a sentence
    "word or block",  # a block if it is alone on its lines, as the next two are
    "suffix",  # belongs to what it follows
    "tag",  # may have an end tag, in the same paragraph or a later one
    "pair",  # encloses words
]


class Construct(NamedTuple):
    form: Form
    starts: str  # what it may start with, with spaces between the choices
    pattern: str
    shows: Dialect | None = None  # the dialect that it is a sign of
    only_in: tuple[Dialect, ...] = ()  # in other pages it is not looked for


CONSTRUCTS = [
    # CommonMark
    Construct("fence", "``` ~~~", patterns.FENCE),
    Construct("word", "`", patterns.CODE_WITH_BAR),
    Construct("literal", "`", patterns.CODE),
    Construct("word or block", "<!--", patterns.COMMENT, only_in=("mdx", "mkdocs", "pandoc")),  # starts no HTML block
    Construct("word", "<!--", patterns.COMMENT_BEFORE_TEXT),
    Construct("literal", "<!--", patterns.COMMENT),
    Construct("literal", ":", patterns.DEFINED_ADDRESS),
    Construct("literal", "://", patterns.REST_OF_ADDRESS),
    Construct("literal", "{", patterns.HEADING_ATTRIBUTES),
    # Hugo, Liquid, Jinja and Vue
    Construct("word or block", "{{", patterns.SHOWN_SHORTCODE, "hugo"),
    Construct("tag", "{{", patterns.SHORTCODE, "hugo"),
    Construct("tag", "{%", patterns.LIQUID_TAG, "jekyll"),
    Construct("word or block", "{#", patterns.JINJA_COMMENT),
    Construct("word", "{{", patterns.VALUE),
    # MkDocs
    Construct("header", "!!! ???", patterns.ADMONITION, "mkdocs"),
    Construct("header", "!!! ???", patterns.UNQUOTED_ADMONITION),
    Construct("header", "===", patterns.TAB, "mkdocs"),
    Construct("block", "///", patterns.SLASH_BLOCK, "mkdocs"),
    Construct("block", ":::", patterns.API_REFERENCE, "mkdocs"),
    Construct("block", ":::", patterns.API_HEADING, "mkdocs"),
    Construct("block", "--8< -8< ;--8<", patterns.SNIPPET, "mkdocs"),
    Construct("word or block", "{! {*", patterns.INCLUDE),
    Construct("block", "*[", patterns.ABBREVIATION),
    Construct("block", "[", patterns.CONTENTS),
    Construct("word", "++", patterns.KEYS, "mkdocs"),
    Construct("word", ":", patterns.ICON, "mkdocs"),
    Construct("word", ":", patterns.EMOJI),
    Construct("pair", "{", patterns.TRACKED_CHANGE, "mkdocs"),
    Construct("word", "~>", patterns.TRACKED_REPLACEMENT),
    Construct("pair", "==", patterns.MARKED),
    Construct("pair", "^^", patterns.UNDERLINED),
    Construct("suffix", "~ ^", patterns.RAISED_OR_LOWERED),
    Construct("pair", "[", patterns.API_LINK),
    Construct("word", "[", patterns.API_NAME),
    Construct("pair", "[", patterns.SPLIT_LINK, only_in=("mkdocs",)),
    # Containers, and other syntax that several generators share
    Construct("literal", ":::", patterns.COLONS_BEFORE_PROSE),
    Construct("block", "::", patterns.CONTAINER),
    Construct("block", ":::", patterns.OTHER_CONTAINER),
    Construct("block", "[!", patterns.ALERT),
    Construct("block", "<<<", patterns.IMPORTED_CODE, "vitepress"),
    Construct("marker", ":", patterns.DEFINITION),
    Construct("suffix", "{ \\{#", patterns.ATTRIBUTE_LIST),
    Construct("pair", ":", patterns.TEXT_DIRECTIVE),
    Construct("pair", "[[", patterns.WORDED_WIKI_LINK),
    Construct("word", "[[", patterns.WIKI_LINK),
    # MDX
    Construct("block", "import export", patterns.MODULE, "mdx"),
    Construct("word or block", "{/*", patterns.JSX_COMMENT, "mdx"),
    Construct("word or block", "{", patterns.EXPRESSION, only_in=("mdx",)),
    Construct("tag", "<", patterns.ANY_TAG, only_in=("mdx",)),
    # Elsewhere the parser reads HTML, but for the tags that it would not know, or that hold Markdown.
    Construct("literal", "<script", patterns.VUE_SCRIPT, "vitepress"),
    Construct("literal", "<", patterns.RAW_ELEMENT),
    Construct("tag", "<", patterns.JSX_TAG, "mdx"),
    Construct("tag", "<", patterns.VUE_TAG, "vitepress"),
    Construct("tag", "<", patterns.MARKDOWN_TAG),
    Construct("tag", "<", patterns.COMPONENT),
    Construct("tag", "</", patterns.END_TAG),
    # Pandoc
    Construct("block", "%", patterns.TITLE_BLOCK, "pandoc"),
    Construct("table", "+-- +== +:-", patterns.GRID_TABLE, "pandoc"),
    Construct("table", "--", patterns.MULTILINE_TABLE, "pandoc"),
    Construct("table", "--", patterns.SIMPLE_TABLE, "pandoc"),
    Construct("marker", "Table:", patterns.CAPTION, only_in=("pandoc",)),
    Construct("marker", "#. (@", patterns.NUMBERED_ITEM, "pandoc"),
    Construct("marker", ". )", patterns.LETTERED_ITEM, only_in=("pandoc",)),
    Construct("marker", "~", patterns.TILDE_DEFINITION, only_in=("pandoc",)),
    Construct("word", "[", patterns.CITATION, "pandoc"),
    Construct("word", "@ -@", patterns.CITED_KEY, only_in=("pandoc",)),
    Construct("pair", "^[", patterns.INLINE_NOTE, "pandoc"),
    Construct("pair", "[", patterns.SPAN, "pandoc"),
    Construct("word", "\\", patterns.HARD_SPACE, only_in=("pandoc",)),
    # LaTeX
    Construct("word or block", "$$", patterns.DISPLAYED_FORMULA),
    Construct("block", "$$", patterns.FORMULA_BLOCK),
    Construct("literal", "$", patterns.INLINE_FORMULA),
    Construct("word or block", "\\", patterns.BRACKETED_FORMULA),
    Construct("word or block", "\\", patterns.ESCAPED_FORMULA),
    Construct("tag", "\\", patterns.ENVIRONMENT),
    Construct("pair", "\\", patterns.TEXT_COMMAND, "pandoc"),
    Construct("word or block", "\\", patterns.COMMAND),
    Construct("literal", "\\", patterns.ESCAPE),
]
