"""Reduces a graph to the few steps that show a Transformer's structure, and says what each one reads.

Exporters rename weights, reorder nodes and add hundreds that only reshape, so neither names nor order are relied on.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from onnx import NodeProto

from converters.exports.graph import Graph, Value, attribute

Kind = Literal[
    "embeddings",  # a table that is looked up by token
    "positions",  # a table that is looked up by distance
    "norm",  # the product with a norm's weights
    "linear",  # the product with a stored matrix
    "bias",  # the sum with a stored vector, which no T5 has
    "product",  # of two computed matrices, as in attention
    "activation",
    "tokens",  # the graph's input
]
_PRODUCTS = {"MatMul", "MatMulInteger", "Gemm"}
_ACTIVATIONS = {"Relu", "Tanh", "Erf", "Gelu", "Sigmoid", "Swish"}
_SHAPE_READERS = {"Shape", "Size"}  # their results do not depend on the values


@dataclass(eq=False)
class Step:
    kind: Kind
    operands: tuple[frozenset["Step"], ...] = ()  # for each computed operand, the nearest steps that lead to it
    stored_name: str = ""
    read: Callable[[], Value] | None = None  # gives its weights, as PyTorch would hold them


class Steps:
    """A graph's steps, each after those that it reads."""

    def __init__(self, graph: Graph) -> None:
        self.all: list[Step] = []
        self._graph = graph
        self._readers: dict[str, list[NodeProto]] = defaultdict(list)
        for node in graph.nodes:
            for name in node.input:
                self._readers[name].append(node)

        self._nearest: dict[str, frozenset[Step]] = defaultdict(frozenset)
        for each in graph.inputs:
            if is_token_input(each.name):
                self._nearest[each.name] = frozenset({Step("tokens")})
        for node in graph.nodes:
            if node.op_type not in _SHAPE_READERS and node.output[0] not in graph.constants:
                self._follow(node)
        self.last = self._nearest[graph.output]

    def is_scaled_after(self, step: Step) -> bool:
        """Whether a constant multiplies or divides the values on their way from a step to the graph's output."""
        name = self._graph.output
        scaled = False
        while name in self._graph.producers:
            node = self._graph.producers[name]
            stored = [each for each in node.input if each in self._graph.constants]
            if step.stored_name in stored:
                break
            if node.op_type in ("Mul", "Div") and stored:
                scaled = True
            name = next((each for each in node.input if self._nearest[each]), "")
        return scaled

    def _follow(self, node: NodeProto) -> None:
        """Note what leads to a node's first output. Any other output is a quantizer's scale or zero point."""
        step = self._as_step(node)
        if step:
            self.all.append(step)
        if step and step.kind != "bias":  # a bias plays no part, and is listed only to be reported
            self._nearest[node.output[0]] = frozenset({step})
        else:
            self._nearest[node.output[0]] = frozenset().union(*(self._nearest[name] for name in node.input))

    def _as_step(self, node: NodeProto) -> Step | None:
        names = node.input[:2]
        stored = next((name for name in names if name in self._graph.constants), "")
        operands = tuple(self._nearest[name] for name in names if name != stored)
        if node.op_type in _ACTIVATIONS:
            return Step("activation", operands)
        if node.op_type in _PRODUCTS and not stored:
            return Step("product", operands)
        if node.op_type in _PRODUCTS:
            return Step("linear", operands, stored, partial(self._matrix, node, stored))
        if not stored:
            return None
        if node.op_type == "Gather" and stored == names[0] and self._graph.compute(stored).ndim == 2:
            kind: Kind = "embeddings" if any(operands) else "positions"
            return Step(kind, operands, stored, partial(self._table, node, stored))
        if node.op_type in ("Mul", "Add") and any(operands):
            weights = self._graph.compute(stored).squeeze()
            if weights.ndim == 1:
                return Step("norm" if node.op_type == "Mul" else "bias", operands, stored, lambda: weights)
        return None

    def _matrix(self, node: NodeProto, stored: str) -> Value:
        """ONNX multiplies by the transpose of the matrix that PyTorch holds."""
        matrix = self._graph.compute(stored)
        if node.op_type == "MatMulInteger":
            matrix = self._dequantize(matrix, self._scale_of_product(node), *node.input[3:])
        return np.ascontiguousarray(matrix if attribute(node, "transB") else matrix.T)

    def _table(self, node: NodeProto, stored: str) -> Value:
        """A quantized table is looked up first, and only the rows that were found are dequantized."""
        table = self._graph.compute(stored)
        if table.dtype.kind == "f":
            return table
        return self._dequantize(table, *self._next(node, "DequantizeLinear").input[1:])

    def _scale_of_product(self, node: NodeProto) -> str:
        """ONNX Runtime multiplies an integer product by (the activations' scale * the weights' scale)."""
        for factor in self._next(node, "Mul").input:
            scales = self._graph.producers.get(factor)
            if scales and scales.op_type == "Mul":
                for name in self._graph.constants.intersection(scales.input):
                    return name
        raise self._graph.refusal(f"{node.input[1]} is quantized, and has no scale")

    def _next(self, start: NodeProto, operator: str) -> NodeProto:
        """The first node of this operator that the values of a node go through."""
        node = start
        while node.op_type != operator:
            readers = [each for each in self._readers[node.output[0]] if each.op_type not in _SHAPE_READERS]
            if not readers:
                raise self._graph.refusal(f"its node {start.name!r} is quantized in an unknown way")
            node = readers[0]
        return node

    def _dequantize(self, integers: Value, scale_name: str, zero_point_name: str = "") -> Value:
        """There is one scale and zero point for the whole matrix, or one for each column."""
        scale = self._graph.compute(scale_name)
        zero_point = self._graph.compute(zero_point_name) if zero_point_name else 0
        try:
            return np.asarray((integers.astype(np.float32) - zero_point) * scale)
        except ValueError as error:
            raise self._graph.refusal(f"the scales {scale_name} do not fit their matrix") from error


def is_token_input(name: str) -> bool:
    """Whether a graph's input takes tokens: input_ids, or decoder_input_ids."""
    return name.endswith("input_ids")
