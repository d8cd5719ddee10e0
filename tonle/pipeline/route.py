"""One way from a source language to the target: the model, how to ask it, and what it can read."""

from functools import lru_cache

from tonle.models.backend import DecodingOptions, Model
from tonle.models.manifest import ANY
from tonle.models.tokenizer import Tokenizer
from tonle.text import detection
from tonle.text.masking.protection import BLANK
from tonle.text.masking.signs import keyboard_forms
from tonle.text.preparation import prepare
from tonle.text.scripts import script_of

# Models are trained on sentences, and start to drop clauses well before their hard limit.
_COMFORTABLE_TOKENS = 128


class Route:
    def __init__(self, model: Model, decoding: DecodingOptions) -> None:
        self.model, self.decoding = model, decoding
        direction = model.manifest.direction(decoding.source, decoding.target)
        self._steps, self.phrase_words = direction.prepare, direction.phrase_words
        self._known = _known_characters(model.tokenizer, self._steps)
        self._keyboard = _keyboard_forms(model.tokenizer, self._steps)
        self.loses_case = "lowercase" in self._steps and script_of(decoding.target) != "Latn"
        # Only where the target is asked for in words. With a marker of its own, a model seldom strays.
        self._other_targets = tuple(
            way.target
            for way in model.manifest.directions
            if way.source == decoding.source
            and way.target not in (decoding.target, ANY)
            and script_of(way.target) == script_of(decoding.target)
        )

    def punctuate(self, text: str) -> str:
        """Text that stays between phrases takes the target's own punctuation, where the model has a keymap."""
        keymap = self.model.manifest.keymap
        return "".join(sign if sign.isalnum() else keymap.get(sign, sign) for sign in text) if keymap else text

    def plain(self, text: str) -> str:
        """The text with signs that the model can read. Positions stay the same."""
        return text if text.isascii() or self._known.issuperset(text) else text.translate(self._keyboard)

    def strays(self, translation: str) -> bool:
        """Whether a model that writes several languages has plainly slipped into another."""
        if not self._other_targets:
            return False
        ranking = dict(detection.rank(translation, (self.decoding.target, *self._other_targets)))
        return ranking.get(self.decoding.target, 1) < 0.1

    def can_spell(self, text: str) -> bool:
        if self._known.issuperset(text):
            return True
        for character in set(text) - self._known:
            if self._spells(character) and len(self._known) < 100_000:
                self._known.add(character)
        # A letter and its accent may be known only together.
        return self._known.issuperset(text) or (len(text) < 50 and self._spells(text.replace(BLANK, " ")))

    def piece_length(self, sentence: str) -> int | None:
        """How many characters the pieces of a sentence may have, if it must be cut."""
        most = min(_COMFORTABLE_TOKENS, self.model.manifest.max_tokens // 2)
        if len(sentence) <= most or (self.phrase_words and len(sentence) < 2000):
            return None
        sample = sentence[:2000]
        characters_a_token = min(len(sample) / max(len(self.model.tokenizer.encode(sample)), 1), 8)
        return int(most // 2 * characters_a_token) + 1 if len(sentence) > most * characters_a_token else None

    def _spells(self, text: str) -> bool:
        return self.model.tokenizer.can_spell(prepare(text, self._steps))


@lru_cache(maxsize=64)
def _known_characters(tokenizer: Tokenizer, steps: tuple[str, ...]) -> set[str]:
    """Filled as characters are met, and shared by all requests."""
    return {BLANK}


@lru_cache(maxsize=64)
def _keyboard_forms(tokenizer: Tokenizer, steps: tuple[str, ...]) -> dict[int, str]:
    return keyboard_forms(lambda sign: tokenizer.can_spell(prepare(sign, steps)))
