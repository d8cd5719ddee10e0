"""What HTML's elements are to the text around them."""


def names(text: str) -> frozenset[str]:
    """The set of the names in a text, which has spaces between them."""
    return frozenset(text.split())


HEADINGS = names("h1 h2 h3 h4 h5 h6")
ENDS_PARAGRAPH = HEADINGS | names(
    "address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption figure footer form "
    "header hgroup hr li listing main menu nav ol p pre search section summary table ul xmp"
)
BLOCKS = ENDS_PARAGRAPH | names(
    "audio body button canvas caption colgroup datalist frameset head html legend noscript object optgroup option "
    "select tbody td template tfoot th thead title tr video"
)
CODE = names("code pre script style")
LIKE_CODE = names("kbd listing math samp svg tt var")
ASKS_NO_TRANSLATION = r"""translate=["']?no|notranslate"""  # a pattern to look for in a start tag
