"""A model's tokenizer. Engines use it to translate, and the pipeline to learn what a model can read."""

from sentencepiece import SentencePieceProcessor

from tonle.errors import ModelError
from tonle.text.edits import Span


class Tokenizer:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._model = SentencePieceProcessor()
        try:
            self._model.load_from_serialized_proto(data)
        except RuntimeError as error:
            raise ModelError("The tokenizer is not a SentencePiece model. Give the model's own .model file.") from error

    def vocabulary(self) -> list[str]:
        return list(self._model.id_to_piece(list(range(self._model.vocab_size()))))

    def encode(self, text: str) -> list[str]:
        return self._model.encode_as_pieces(text)  # type: ignore[no-any-return]

    def can_spell(self, text: str) -> bool:
        return self._model.unk_id() not in self._model.encode_as_ids(text)

    def decode(self, tokens: list[str]) -> str:
        return self._model.decode_pieces(tokens) if tokens else ""

    def encoded_spans(self, text: str) -> list[Span]:
        """Where each token of `encode(text)` stands in the text."""
        return list(self._model.encode_as_offset_mapping(text)["offsets"])

    def decoded_spans(self, tokens: list[str]) -> list[Span]:
        """Where each token stands in `decode(tokens)`."""
        return list(self._model.decode(tokens, return_type="offset_mapping")["offsets"])
