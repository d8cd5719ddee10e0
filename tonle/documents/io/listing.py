"""Lists names in a warning."""

# Judgements: a warning stays a few lines long.
_MOST_SHOWN = 10
_LONGEST_SHOWN = 80


def listed(names: list[str]) -> str:
    """The first few names, and the number of the rest."""
    shown = ", ".join(name[:_LONGEST_SHOWN] for name in names[:_MOST_SHOWN])
    more = len(names) - _MOST_SHOWN
    return f"{shown} and {more} more" if more > 0 else shown
