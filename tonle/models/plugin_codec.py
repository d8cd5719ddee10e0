"""A plug-in as its senders see it. They have only its manifest and alphabet, and need not have its package.

A plug-in takes and gives text, which travels in the usual messages: a segment's tokens are slices of its text, and an
output is a text and its status.
"""

import re
from collections.abc import Collection
from math import log
from typing import cast

from msgspec import UNSET, UnsetType

from tonle.errors import BadRequest
from tonle.models.backend import DecodingOptions, EncodedSegment, Hypothesis, HypothesisStatus, SearchResult
from tonle.models.codec import Codec
from tonle.models.manifest import Manifest, PluginInfo
from tonle.models.tokenizer import Tokenizer
from tonle.text.preparation import prepare, prepare_all

# The score of a translation that has none. Its confidence is 0.5: the lowest that is not counted as doubtful.
UNSCORED = log(0.5)
_SPECIAL_TOKEN = re.compile("<unk>|<pad>|</?s>")  # which a plug-in's tokenizer may write out


def codec_for(manifest: Manifest, tokenizer: Tokenizer, controls: Collection[str]) -> Codec:
    if manifest.plugin is UNSET:
        return Codec(manifest, tokenizer, controls)
    return PluginCodec(manifest, tokenizer, manifest.plugin)


def may_change_output(manifest: Manifest, tried: DecodingOptions, other: DecodingOptions) -> bool:
    """Whether a model could translate the same text otherwise with other options, and so is worth asking again."""
    if manifest.plugin is UNSET:
        return True
    if other.label:
        return False  # a plug-in's output cannot be made to start with one
    return _honoured(manifest.plugin, tried) != _honoured(manifest.plugin, other)


def plugin_info_of_both(first: Manifest, second: Manifest) -> PluginInfo | UnsetType:
    """What two models in a row can be asked for: whatever either can."""
    if first.plugin is UNSET or second.plugin is UNSET:
        return UNSET
    return PluginInfo(first.plugin.max_characters, (*first.plugin.options, *second.plugin.options))


def _honoured(plugin: PluginInfo, decoding: DecodingOptions) -> DecodingOptions:
    return DecodingOptions(
        decoding.source,
        decoding.target,
        beam_size=decoding.beam_size if "beam_size" in plugin.options else 1,
        temperature=decoding.temperature,
        top_p=decoding.top_p if "top_p" in plugin.options else 1.0,
        alternatives=decoding.alternatives if "alternatives" in plugin.options else 0,
    )


class PluginCodec(Codec):
    def __init__(self, manifest: Manifest, tokenizer: Tokenizer, plugin: PluginInfo) -> None:
        super().__init__(manifest, tokenizer, controls=())
        self._plugin = plugin

    def honoured(self, decoding: DecodingOptions) -> DecodingOptions:
        """The options without those that the plug-in does not take, so that more segments can share a batch."""
        if decoding.temperature and "temperature" not in self._plugin.options:
            raise BadRequest(f"{self.manifest.name} cannot sample. Choose another mode, or another model.")
        return _honoured(self._plugin, decoding)

    def encode(self, texts: list[str], decoding: DecodingOptions) -> dict[int, EncodedSegment]:
        sources = prepare_all(texts, (), self._respell)
        return {
            position: EncodedSegment(self.tokenizer.encode(source))
            for position, source in enumerate(sources)
            if len(source) <= self._plugin.max_characters
        }

    def decode(
        self,
        texts: list[str],
        segments: dict[int, EncodedSegment],
        results: list[SearchResult],
        decoding: DecodingOptions,
    ) -> list[Hypothesis]:
        hypotheses = [Hypothesis("", "too_long")] * len(texts)
        for position, result in zip(segments, results, strict=True):
            hypotheses[position] = _hypothesis(texts[position], result, decoding)
        return hypotheses


def _hypothesis(source: str, result: SearchResult, decoding: DecodingOptions) -> Hypothesis:
    if result.error:
        return Hypothesis(result.error, "failed")
    score = result.scores[0] if result.scores else UNSCORED
    (best, status), *others = [_text_of(output, source) for output in result.outputs]
    distinct = dict.fromkeys(text for text, own_status in others if own_status == "ok" and text != best)
    # An alternative has no score of its own, and is no likelier than the best.
    alternatives = tuple(Hypothesis(text, score=min(score, UNSCORED)) for text in distinct)
    return Hypothesis(best, status, score, alternatives[: decoding.alternatives])


def _text_of(output: list[str], source: str) -> tuple[str, HypothesisStatus]:
    text, status = output
    if status == "ok" and any(token not in source for token in _SPECIAL_TOKEN.findall(text)):
        status = "garbled"
    return prepare(text, ()), cast(HypothesisStatus, status)
