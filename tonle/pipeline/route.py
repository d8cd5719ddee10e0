"""What the pipeline looks up about one pair of languages: its model, and what that model can read."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

from tonle.models.backend import DecodingOptions, Model
from tonle.models.manifest import ANY
from tonle.models.routing import Pivot
from tonle.models.tokenizer import Tokenizer
from tonle.text.edits import Span
from tonle.text.khmer import khmer, khmer_spelling
from tonle.text.language import detection, mixing
from tonle.text.masking.protection import BLANK
from tonle.text.masking.signs import keyboard_forms
from tonle.text.preparation import prepare
from tonle.text.scripts import is_all_in, script_of

# These are judgements, not measurements.
_COMFORTABLE_TOKENS = 128  # models are trained on sentences, and start to drop clauses well before their hard limit
_SAMPLE_LENGTH = 2000  # characters that are tokenized to estimate a long sentence's tokens
_MOST_CHARACTERS_A_TOKEN = 8  # a run of unknown text is one token, and would make any sentence look short
_STRAY_CONFIDENCE = 0.1  # in the target language, under which a translation is taken to be in another
_LONGEST_WORD = 50  # a longer text is not tried whole when one of its characters is unknown
_MOST_KNOWN_CHARACTERS = 100_000  # bounds the memory that callers can fill


class Origin(NamedTuple):
    language: str
    model: str  # empty for text that went to none


class Route:
    def __init__(self, model: Model, decoding: DecodingOptions) -> None:
        manifest = model.manifest
        direction = manifest.direction(decoding.source, decoding.target)
        self.model = model
        self.decoding = decoding
        self.origin = Origin(decoding.source, manifest.name)
        self.is_pivoted = isinstance(model, Pivot)
        self._source_script = script_of(decoding.source)
        self._target_script = script_of(decoding.target)
        self.reads_latin = self._source_script == "Latn"
        self.phrase_words = direction.phrase_words
        self.loses_case = "lowercase" in direction.prepare and self._target_script != "Latn"
        self._steps = direction.prepare
        reads_khmer = self._source_script == "Khmr"
        self._known = _known_characters(model.tokenizer, self._steps, reads_khmer)
        self._most_tokens = min(_COMFORTABLE_TOKENS, manifest.max_tokens // 2)
        self._to_keyboard_forms = _keyboard_converter(model.tokenizer, self._steps)
        self._other_targets = _other_targets(model, decoding)

    def punctuate(self, text: str) -> str:
        """Give text that stays between phrases the target's own punctuation: not Khmer's, and by the model's keymap."""
        if self._target_script == "Latn":
            text = khmer.with_latin_punctuation(text)
        keymap = self.model.manifest.keymap
        if not keymap:
            return text
        return "".join(sign if sign.isalnum() else keymap.get(sign, sign) for sign in text)

    def with_readable_signs(self, text: str) -> str:
        """The text with keyboard forms for the signs that the model cannot read. Positions stay the same."""
        return text if text.isascii() else self._to_keyboard_forms(text)

    def is_in_another_language(self, translation: str) -> bool:
        """Whether a model that writes several languages has plainly slipped into the wrong one."""
        if not self._other_targets:
            return False
        confidences = dict(detection.rank(translation, (self.decoding.target, *self._other_targets)))
        return confidences.get(self.decoding.target, 1) < _STRAY_CONFIDENCE

    def find_target_words(self, text: str) -> list[Span]:
        """The names and clauses that are already in the target's script, which a model would drop or garble.

        Latin terms are not among them: every script borrows them, so models have learned to copy them as a rule.
        """
        if self._source_script == self._target_script:
            return []
        return [
            (start, end)
            for start, end in mixing.foreign_stretches(text, self._source_script)
            if is_all_in(text[start:end], self._target_script)
        ]

    def find_lost_names(self, text: str, translation: str) -> list[Span]:
        """The Latin names that a model failed to copy into a Latin-script target. They need a mask."""
        if self.reads_latin or self._target_script != "Latn":
            return []
        return mixing.lost_names(text, translation, self._source_script)

    def can_spell(self, text: str) -> bool:
        """Whether the model's tokenizer has every character of the text."""
        if self._known.issuperset(text):
            return True
        for character in set(text) - self._known:
            if self._tokenizer_spells(character) and len(self._known) < _MOST_KNOWN_CHARACTERS:
                self._known.add(character)
        if self._known.issuperset(text):
            return True
        # A letter and its accent may be known only together.
        return len(text) < _LONGEST_WORD and self._tokenizer_spells(text.replace(BLANK, " "))

    def part_length(self, sentence: str) -> int | None:
        """How many characters the parts of a sentence may have, or None if the model can take it whole."""
        most_tokens = self._most_tokens
        if len(sentence) <= most_tokens:
            return None
        if self.phrase_words and len(sentence) < _SAMPLE_LENGTH:
            return None  # it is cut into phrases later
        sample = sentence[:_SAMPLE_LENGTH]
        sample_tokens = max(len(self.model.tokenizer.encode(sample)), 1)
        characters_a_token = min(len(sample) / sample_tokens, _MOST_CHARACTERS_A_TOKEN)
        if len(sentence) <= most_tokens * characters_a_token:
            return None
        return int(most_tokens // 2 * characters_a_token) + 1

    def _tokenizer_spells(self, text: str) -> bool:
        return self.model.tokenizer.can_spell(prepare(text, self._steps))


def _other_targets(model: Model, decoding: DecodingOptions) -> tuple[str, ...]:
    """The languages that the model could write by mistake: its other listed targets in the same script.

    A model with a marker for ANY language seldom strays, unlike one that is asked for its target in words.
    """
    return tuple(
        direction.target
        for direction in model.manifest.directions
        if direction.source == decoding.source
        and direction.target not in (decoding.target, ANY)
        and script_of(direction.target) == script_of(decoding.target)
    )


@lru_cache(maxsize=64)
def _known_characters(tokenizer: Tokenizer, steps: tuple[str, ...], reads_khmer: bool) -> set[str]:
    """The characters that a model is known to read. All requests share the set, and fill it as they meet them.

    A Khmer letter that the tokenizer lacks is respelled, or read as unknown. A mask would leave its word in Khmer.
    """
    return {BLANK, *khmer_spelling.ALPHABET} if reads_khmer else {BLANK}


@lru_cache(maxsize=64)
def _keyboard_converter(tokenizer: Tokenizer, steps: tuple[str, ...]) -> Callable[[str], str]:
    """A function that writes keyboard forms for the signs that a model cannot read. `str.translate` is slower."""
    forms = keyboard_forms(lambda sign: tokenizer.can_spell(prepare(sign, steps)))
    if not forms:
        return str
    unreadable = re.compile(f"[{''.join(map(chr, forms))}]")
    return partial(unreadable.sub, lambda sign: forms[ord(sign[0])])
