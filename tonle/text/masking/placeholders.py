"""The syntax of programs' placeholders, as parts of regular expressions."""

# What follows the % of a printf argument, as in %s, %05d, %.2f and %lld. The @ is Objective-C's.
_C_CONVERSION = (
    r"(?:[-+0\#]|[,'](?=[0-9.]{0,6}[df]\b)){0,3}"  # flags, with those that format a number: %,d
    r"[0-9*]{0,3}"  # width
    r"(?:\.[0-9*]{1,4})?"  # precision, which for a string is its greatest length: %.255s
    r"(?:hh?|ll?|z|[qjL](?=[diuxXf]\b)|[tT](?=[A-Za-z]\b))?"  # length, or Java's mark of a date's part: %tY
    r"[A-Za-z@]"
)
_APPLE_VARIABLE = r"\#@[\w.-]{1,100}@"  # %#@files@, which stands for a plural form
PRINTF_CONVERSION = f"(?:{_APPLE_VARIABLE}|{_C_CONVERSION})"

# `git status`. A backtick also serves as an apostrophe (don`t) and as an opening quotation mark (`this' and `that').
INLINE_CODE = r"(?!(?<=[A-Za-z])`(?:s|t|d|m|re|ve|ll)\b) ``? [^`\n]{1,300}+ (?!(?<=\s)`+\w) ``?"

# What a terminal obeys: colours and cursor moves, a choice of characters, and links and titles.
TERMINAL_CODE = r"\x1b (?: \[[0-?]{0,60}+[@-~] | \([0A-Z] | \][^\a\x1b\n]{0,2000}+ (?:\a|\x1b\\) )"

# {{ name }} and {% tag %}, as in Jinja, Liquid and Handlebars.
TEMPLATE_TAG = r"\{[{%][^{}]{1,200}[}%]\}"
