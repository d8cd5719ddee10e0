"""A checkpoint's tokenizer and the id of every token, read from its own files and checked against its embeddings."""

from dataclasses import dataclass
from pathlib import Path

from converters.description import Description
from tonle.errors import ModelError
from tonle.models.tokenizer import Tokenizer, TokenizerKind, load_tokenizer


@dataclass
class Lexicon:
    kind: TokenizerKind
    tokenizer: Tokenizer
    name: str
    tokens: list[str]  # in the order of the model's ids
    target_tokens: list[str] | None = None  # if the output has a vocabulary of its own

    @classmethod
    def of_file(cls, file: Path) -> "Lexicon":
        kind: TokenizerKind = "huggingface" if file.suffix == ".json" else "sentencepiece"
        tokenizer = load_tokenizer(kind, file.read_bytes())
        return cls(kind, tokenizer, str(file), tokenizer.vocabulary())

    @classmethod
    def of_bytes(cls) -> "Lexicon":
        tokenizer = load_tokenizer("bytes", b"")
        return cls("bytes", tokenizer, "of UTF-8 bytes", tokenizer.vocabulary())

    def missing(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.tokenizer.vocabulary()) - set(self.tokens)))

    def vocabulary(self, rows: int, description: Description) -> list[str]:
        """A token for each embedding row. CTranslate2's loaders would pad or cut a wrong list without a word."""
        tokens, special = self.tokens, description.tokens
        if not 0 <= rows - len(tokens) <= description.spare_tokens:
            raise ModelError(
                f"The tokenizer {self.name} has {len(tokens)} pieces, but the model has {rows}. "
                "Give the one that it was trained with."
            )
        markers = [token for way in description.directions for token in (*way.before, *way.after, *way.forced)]
        needed = {special.start, special.end, special.unknown, *description.languages.values(), *markers}
        if absent := needed - set(tokens) - {"{source}", "{target}"}:
            raise ModelError(f"The tokenizer {self.name} has no {min(absent)}, which the model needs.")
        for token, expected in description.token_ids.items():
            if tokens[expected : expected + 1] != [token]:
                raise ModelError(f"The model expects {token} at id {expected}, and the tokenizer {self.name} differs.")
        return tokens + [f"<spare_{index}>" for index in range(rows - len(tokens))]
