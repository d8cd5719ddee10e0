"""Gives the weights in a T5's two graphs the names that Transformers has for them, by the part that each plays."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from converters.exports.files import Export
from converters.exports.graph import Graph, Value
from converters.exports.steps import Kind, Step, Steps, is_token_input
from tonle.errors import ModelError

_PARTS_OF_A_LAYER = {"encoder": 2, "decoder": 3}  # attention, cross-attention in the decoder, and feed-forward
# How far the two sides' copies of the embeddings may differ, as a share of the largest weight. Quantizing to 7 bits,
# as ONNX Runtime's `reduce_range` does, moves each copy by up to 1/128.
_ROUNDING = 1 / 64


class ExportedT5(Mapping[str, Value]):
    """The tensors of an export. A weight that plays no known part keeps its own name, and so is reported as unused."""

    def __init__(self, export: Export) -> None:
        self.encoder = Graph(export.encoder)
        self.decoder = Graph(export.decoder)
        encoder = _Stack(self.encoder, "encoder")
        decoder = _Stack(self.decoder, "decoder")
        self._steps = encoder.named | decoder.named
        # An exporter may fold the output's scale into the weights, so the graph is believed over config.json.
        self.config: dict[str, Any] = {"scale_decoder_outputs": decoder.scales_output}
        if not _are_alike(self["encoder.embed_tokens.weight"], self["decoder.embed_tokens.weight"]):
            raise ModelError(
                f"{export.encoder} and {export.decoder} have different embeddings, so they are not of one T5. "
                "Export both from the same checkpoint."
            )

    def __getitem__(self, name: str) -> Value:
        read = self._steps[name].read
        assert read
        return read()

    def __contains__(self, name: object) -> bool:
        return name in self._steps

    def __iter__(self) -> Iterator[str]:
        return iter(self._steps)

    def __len__(self) -> int:
        return len(self._steps)


class _Stack:
    """Names the steps of the "encoder" or the "decoder"."""

    def __init__(self, graph: Graph, side: str) -> None:
        self._graph = graph
        self._side = side
        self._refuse_unknown_inputs()
        steps = Steps(graph)
        self.named = {f"{side}.embed_tokens.weight": self._only(steps.all, "embeddings")}
        positions = self._only(steps.all, "positions")
        self.named[f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"] = positions
        self._name_layers(steps.all)

        before_output = steps.last
        if side == "decoder":
            self.named["lm_head.weight"] = self._only(steps.last, "linear")
            before_output = self.named["lm_head.weight"].operands[0]
        final_norm = self._only(before_output, "norm")
        self.named[f"{side}.final_layer_norm.weight"] = final_norm
        self.scales_output = steps.is_scaled_after(final_norm)

        placed = set(self.named.values())
        for step in steps.all:
            if step.read and step not in placed:
                self.named[f"{step.stored_name} in {graph.path.name}"] = step

    def _refuse_unknown_inputs(self) -> None:
        for each in self._graph.inputs:
            if not (is_token_input(each.name) or each.name.endswith(("mask", "hidden_states", "hidden_state"))):
                raise self._graph.refusal(f"it needs the input {each.name}, which a T5 with no cache does not have")

    def _name_layers(self, steps: list[Step]) -> None:
        """Each part of a layer ends in a projection of attention's product, or of an activation."""
        ends = [step for step in steps if step.kind == "linear" and _of_kind(step.operands[0], "product", "activation")]
        for number, end in enumerate(ends):
            layer, part = divmod(number, _PARTS_OF_A_LAYER[self._side])
            is_attention = _of_kind(end.operands[0], "product")
            weights = self._attention(end) if is_attention else self._feed_forward(end)
            for name, step in weights.items():
                self.named[f"{self._side}.block.{layer}.layer.{part}.{name}.weight"] = step

    def _attention(self, output: Step) -> dict[str, Step]:
        """Attention is output(softmax(query @ key) @ value), so each of the four matrices has its own place."""
        probabilities, values = self._only(output.operands[0], "product").operands
        queries, keys = self._only(probabilities, "product").operands
        query = self._only(queries, "linear")
        key = self._only(keys, "linear")
        module = "SelfAttention" if key.operands == query.operands else "EncDecAttention"
        return {
            "layer_norm": self._only(query.operands[0], "norm"),
            f"{module}.q": query,
            f"{module}.k": key,
            f"{module}.v": self._only(values, "linear"),
            f"{module}.o": output,
        }

    def _feed_forward(self, output: Step) -> dict[str, Step]:
        """Of a gated layer's two input matrices, the first is the one that goes through the activation."""
        activation = self._only(output.operands[0], "activation")
        activated = self._only(activation.operands[0], "linear")
        weights = {"layer_norm": self._only(activated.operands[0], "norm"), "DenseReluDense.wo": output}
        others = output.operands[0] - {activation, activated}
        if not others:
            return weights | {"DenseReluDense.wi": activated}
        return weights | {"DenseReluDense.wi_0": activated, "DenseReluDense.wi_1": self._only(others, "linear")}

    def _only(self, steps: Iterable[Step], kind: Kind) -> Step:
        found = _of_kind(steps, kind)
        if len(found) != 1:
            raise self._graph.refusal(f"it is not built like a T5's {self._side}: {len(found)} '{kind}' steps, not 1")
        return found[0]


def _of_kind(steps: Iterable[Step], *kinds: Kind) -> list[Step]:
    return [step for step in steps if step.kind in kinds]


def _are_alike(first: Value, second: Value) -> bool:
    """Whether two tables are equal but for rounding. Any NaN is left for `Weights` to name."""
    return first.shape == second.shape and not (np.abs(first - second) > _ROUNDING * np.abs(first).max()).any()
