"""The several codes that one written language goes by."""

from collections.abc import Container

# Models name a macrolanguage or its standard variety, and a script or none. CLDR's aliases cover the other such cases.
_GROUPS = (
    ("ps", "pbt"),  # Southern Pashto
    ("qu", "quy"),  # Ayacucho Quechua
    ("ff", "fuv"),  # Nigerian Fulfulde
    ("no", "nb"),  # Bokmål
    ("tmh", "taq"),
    ("ms", "zlm"),
    ("ak", "tw"),
    ("prs", "prs-Arab"),
    ("crh", "crh-Latn"),
    ("tzm", "tzm-Tfng"),
    ("sat", "sat-Beng"),
    ("nso", "ns"),  # M2M100's own code for Northern Sotho
)
_GROUP_OF = {code: group for group in _GROUPS for code in group}


def synonyms(code: str) -> tuple[str, ...]:
    """The language's codes: this one, and then the others."""
    others = [other for other in _GROUP_OF.get(code, ()) if other != code]
    return (code, *others)


def match_code(code: str, known: Container[str]) -> str:
    """The code by which a language is among the known ones, or else the code itself."""
    if code in known:
        return code
    return next((other for other in synonyms(code) if other in known), code)
