"""A sentence that is planned for a model."""

from msgspec import Struct

from tonle.options import Options
from tonle.pipeline.route import Route
from tonle.text.edits import Edit
from tonle.text.numbers.digits import convert_digits, has_native_digits


class Sentence(Struct):
    text: str
    protected: list[Edit]  # spans that the model must not see, each with what it comes back as
    route: Route
    align: bool = False  # whether it has tags, which need the model's attention
    partial: bool = False  # whether it is only a part of a sentence
    in_capitals: bool = False  # whether the model reads it in lower case, and its translation is raised again

    def in_digits(self, text: str, options: Options) -> str:
        """The text in the digit set that the caller wants for this sentence."""
        target = self.route.decoding.target
        wanted = options.digits
        native = wanted == "native" or (wanted == "source" and has_native_digits(self.text, target))
        return convert_digits(text, target, native)
