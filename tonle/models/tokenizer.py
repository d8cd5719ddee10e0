"""A model's tokenizer. Engines use it to translate, and the pipeline to learn what a model can read."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Literal

from msgspec import Struct, json
from sentencepiece import SentencePieceProcessor

from tonle.errors import ModelError
from tonle.text.scripts import is_all_in

TokenizerKind = Literal["sentencepiece", "huggingface", "bytes", "slices"]
BYTES = [f"<0x{value:02X}>" for value in range(256)]
BYTE_VALUES = {token: value for value, token in enumerate(BYTES)}
SLICE_CHARACTERS = 4  # about as many as a token of English has. A judgement


class Tokenizer(ABC):
    def __init__(self, data: bytes, missing: Collection[str] = ()) -> None:
        self.data = data
        self._missing = set(missing)

    @abstractmethod
    def vocabulary(self) -> list[str]: ...

    @abstractmethod
    def encode(self, text: str) -> list[str]: ...

    @abstractmethod
    def _knows(self, token: str) -> bool: ...

    def can_spell(self, text: str) -> bool:
        """Whether the model would read the text with no unknown token."""
        return all(self._knows(token) and token not in self._missing for token in self.encode(text))


class _SentencePiece(Tokenizer):
    def __init__(self, data: bytes, missing: Collection[str] = ()) -> None:
        super().__init__(data, missing)
        self._model = SentencePieceProcessor()
        try:
            self._model.load_from_serialized_proto(data)
        except RuntimeError as error:
            raise ModelError("The tokenizer is not a SentencePiece model. Give the model's own .model file.") from error

    def vocabulary(self) -> list[str]:
        return list(self._model.id_to_piece(list(range(self._model.vocab_size()))))

    def encode(self, text: str) -> list[str]:
        return self._model.encode_as_pieces(text)  # type: ignore[no-any-return]

    def _knows(self, token: str) -> bool:
        return bool(self._model.piece_to_id(token) != self._model.unk_id())


class _HuggingFace(Tokenizer):
    def __init__(self, data: bytes, missing: Collection[str] = ()) -> None:
        import tokenizers

        super().__init__(data, missing)
        try:
            self._model = tokenizers.Tokenizer.from_buffer(data)
        except ValueError as error:
            raise ModelError(f"The tokenizer is not a tokenizer.json that can be read: {error}") from error
        # A saved tokenizer remembers these from training, and would cut text without a word.
        self._model.no_truncation()
        self._model.no_padding()

    def vocabulary(self) -> list[str]:
        return numbered(self._model.get_vocab())

    def encode(self, text: str) -> list[str]:
        # By way of ids, since its own tokens show unknown text as it was written.
        return [str(self._model.id_to_token(id)) for id in self._model.encode(text, add_special_tokens=False).ids]

    def _knows(self, token: str) -> bool:
        return token != "<unk>"


class _Bytes(Tokenizer):
    def vocabulary(self) -> list[str]:
        return ["<pad>", "</s>", "<unk>", *BYTES]

    def encode(self, text: str) -> list[str]:
        return [BYTES[value] for value in text.encode()]

    def _knows(self, token: str) -> bool:
        return True


class Alphabet(Struct):
    """What a plug-in can read: the characters that it names, or else ordinary text in its sources' scripts."""

    characters: str
    scripts: list[str]


class _Slices(Tokenizer):
    """Stands in for a plug-in's own tokenizer. Its tokens measure a text, and join into the same text again."""

    def __init__(self, data: bytes, missing: Collection[str] = ()) -> None:
        super().__init__(data, missing)
        alphabet = json.decode(data, type=Alphabet)
        self._characters = set(alphabet.characters)
        self._scripts = ["Latn", *alphabet.scripts]  # masks are Latin, and every script borrows Latin terms

    def vocabulary(self) -> list[str]:
        return []

    def encode(self, text: str) -> list[str]:
        return [text[start : start + SLICE_CHARACTERS] for start in range(0, len(text), SLICE_CHARACTERS)]

    def _knows(self, token: str) -> bool:
        return all(map(self._reads, token.replace(" ", "")))

    def _reads(self, character: str) -> bool:
        if self._characters:
            return character in self._characters
        return any(is_all_in(character, script) for script in self._scripts)


def load_tokenizer(kind: TokenizerKind, data: bytes, missing: Collection[str] = ()) -> Tokenizer:
    """Load a tokenizer from its file's content. `missing` are pieces that the tokenizer has and its model has not."""
    kinds = {"sentencepiece": _SentencePiece, "huggingface": _HuggingFace, "bytes": _Bytes, "slices": _Slices}
    return kinds[kind](data, missing)  # type: ignore[abstract]


def decode(tokens: list[str]) -> str:
    """Join tokens into text. Every kind writes a space as ▁ and a byte as <0x..>, so this needs no tokenizer."""
    if not BYTE_VALUES.keys().isdisjoint(tokens):
        parts = (bytes([BYTE_VALUES[token]]) if token in BYTE_VALUES else token.encode() for token in tokens)
        tokens = [b"".join(parts).decode(errors="replace")]
    return "".join(tokens).replace("▁", " ").strip()


def numbered(ids: dict[str, int]) -> list[str]:
    """Tokens in the order of their ids, which must have neither gaps nor repeats."""
    tokens = sorted(ids, key=ids.__getitem__)
    for position, token in enumerate(tokens):
        if ids[token] != position:
            other = f"as {tokens[position - 1]!r} has" if ids[token] < position else f"and no token has id {position}"
            raise ModelError(f"The tokenizer's files disagree: {token!r} has id {ids[token]}, {other}.")
    return tokens
