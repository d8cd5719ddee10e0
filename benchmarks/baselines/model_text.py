"""The least that is done to text around a model: its own preparation and tokenizer, and nothing else."""

from pathlib import Path

from tonle.models.manifest import read_manifest
from tonle.models.tokenizer import decode
from tonle.text.preparation import prepare


class ModelText:
    """Turns text into a model's pieces and back, for a model with one direction into each target."""

    def __init__(self, model: Path) -> None:
        manifest = read_manifest(model)
        self.tokenizer_file = model / manifest.tokenizer.file
        self.tokenizer = manifest.load_tokenizer(self.tokenizer_file.read_bytes())
        self.directions = {direction.target: direction for direction in manifest.directions}

    def prepared(self, text: str, target: str) -> str:
        """The text as the model was trained to see it, after the target's marker."""
        direction = self.directions[target]
        return f"{direction.prefix} {prepare(text, direction.prepare)}"

    def finished(self, output: str, target: str) -> str:
        return prepare(output, self.directions[target].finish)

    def encode(self, text: str, target: str) -> list[str]:
        return self.tokenizer.encode(self.prepared(text, target))

    def decode(self, pieces: list[str], target: str) -> str:
        return self.finished(decode(pieces), target)

    def output_tokens(self, translation: str, target: str) -> int:
        """How many tokens the model wrote for a translation, with its end token."""
        if target == "km":
            translation = prepare(translation, ["khmer_words"])
        return len(self.tokenizer.encode(translation)) + 1
