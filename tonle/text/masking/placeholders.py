"""The syntax of programs' placeholders, as parts of regular expressions."""

# What follows the % of a printf argument, as in %s, %05d, %.2f and %lld. The @ is Objective-C's.
PRINTF_CONVERSION = (
    r"[-+0\#]{0,3}"  # flags
    r"[0-9*]{0,3}"  # width
    r"(?:\.[0-9*]{1,2})?"  # precision
    r"(?:hh?|ll?|z)?"  # length
    r"[A-Za-z@]"
)

# {{ name }} and {% tag %}, as in Jinja, Liquid and Handlebars.
TEMPLATE_TAG = r"\{[{%][^{}]{1,200}[}%]\}"
