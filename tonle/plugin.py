"""What the author of a plug-in needs. A plug-in is an installed package that supplies a model: see docs/plugins.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

ENTRY_POINT_GROUP = "tonle.models"


@dataclass(frozen=True)
class Result:
    """A translation, with more to say about it than a plain string can."""

    text: str
    score: float | None = None  # the mean log-probability of its tokens, so 0 or less
    alternatives: Sequence[str] = ()  # the next best translations, in order
    # too_long: the source does not fit the model. unfinished: the output hit its length limit.
    # Either way, Tonle discards the text and tries the source in parts.
    status: Literal["ok", "too_long", "unfinished"] = "ok"


class Model(Protocol):
    """What a plug-in's entry point gives when it is called with no arguments. The entry point's name is the model's.

    These attributes are optional:

    - `max_characters`: the longest text that `translate` is given, 500 by default. Longer sentences are divided.
    - `alphabet`: a string of every character that the model can read. Words with others are masked.
    - `licence`: shown to callers.
    """

    @property
    def version(self) -> str:
        """Change it whenever the translations would change. Cached sentences and jobs' progress belong to one."""

    @property
    def pairs(self) -> Sequence[tuple[str, str]]:
        """Each source and target language, such as [("en", "vi"), ("vi", "en")]."""

    def translate(self, texts: list[str], source: str, target: str) -> Sequence[str | Result]:
        """Give one translation for each sentence, in order. Calls come one at a time, in the thread that made it.

        Name any of `beam_size`, `alternatives`, `temperature` and `top_p` as further parameters to be given them.
        """
