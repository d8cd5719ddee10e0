"""A checkpoint's tokenizer and the id of every token, read from its own files and checked against its embeddings."""

import re
from dataclasses import dataclass
from pathlib import Path

from converters.description import Description
from tonle.errors import ModelError
from tonle.models.tokenizer import Tokenizer, TokenizerKind, load_tokenizer


@dataclass
class Lexicon:
    """A tokenizer with the model's own list of tokens, which may differ from the tokenizer's pieces."""

    kind: TokenizerKind
    tokenizer: Tokenizer
    name: str  # follows "the tokenizer" in messages
    tokens: list[str]  # in the order of the model's ids
    target_tokens: list[str] | None = None  # if the output has a vocabulary of its own

    @classmethod
    def of_file(cls, file: Path) -> "Lexicon":
        """Read a tokenizer.json or a SentencePiece model."""
        kind: TokenizerKind = "huggingface" if file.suffix == ".json" else "sentencepiece"
        tokenizer = load_tokenizer(kind, file.read_bytes())
        return cls(kind, tokenizer, str(file), tokenizer.vocabulary())

    @classmethod
    def of_bytes(cls) -> "Lexicon":
        """The lexicon of a byte-level model, which has no tokenizer file."""
        tokenizer = load_tokenizer("bytes", b"")
        return cls("bytes", tokenizer, "of UTF-8 bytes", tokenizer.vocabulary())

    def missing(self) -> tuple[str, ...]:
        """The tokenizer's pieces for which the model has no token."""
        return tuple(sorted(set(self.tokenizer.vocabulary()) - set(self.tokens)))

    def markers(self, pattern: re.Pattern[str]) -> dict[str, str]:
        """The tokens that match a pattern, by the language code that is its first group: {"km": "<2km>"}."""
        matches = (pattern.fullmatch(token) for token in self.tokens)
        return {match[1]: match[0] for match in matches if match}

    def vocabulary(self, rows: int, description: Description) -> list[str]:
        """Return a token for each embedding row, or raise a ModelError if this is not the model's tokenizer.

        CTranslate2's loaders would pad or cut a wrong list with no error.
        """
        spare_rows = rows - len(self.tokens)
        if not 0 <= spare_rows <= description.spare_tokens:
            raise ModelError(
                f"The tokenizer {self.name} has {len(self.tokens)} pieces, but the model has {rows}. "
                "Give the one that it was trained with."
            )
        absent = _needed_tokens(description) - set(self.tokens)
        if absent:
            raise ModelError(f"The tokenizer {self.name} has no {min(absent)}, which the model needs.")
        for token, expected in description.token_ids.items():
            if self.tokens[expected : expected + 1] != [token]:  # a slice, since the id may lie past the end
                raise ModelError(f"The model expects {token} at id {expected}, and the tokenizer {self.name} differs.")
        return self.tokens + [f"<spare_{index}>" for index in range(spare_rows)]


def _needed_tokens(description: Description) -> set[str]:
    """Every token that the description names."""
    special = description.tokens
    needed = {special.start, special.end, special.unknown, *description.languages.values()}
    for direction in description.directions:
        needed.update(direction.before, direction.after, direction.forced)
    return needed - {"{source}", "{target}"}  # these stand for tokens of `languages`
