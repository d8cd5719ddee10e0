"""One ONNX file as a flat list of nodes, any of whose values can be computed with NumPy."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, numpy_helper
from onnx.external_data_helper import ExternalDataInfo, uses_external_data
from onnx.reference import ReferenceEvaluator

from tonle.errors import ModelError

Value = NDArray[Any]
_CACHE_SWITCH = "use_cache_branch"  # the input by which Optimum's merged decoder chooses one of its two halves
_HALF_FLOATS = (TensorProto.FLOAT16, TensorProto.BFLOAT16)
_FOUR_BIT_OPERATORS = {"MatMulNBits", "MatMulBnb4", "GatherBlockQuantized"}
_FOUR_BIT_TYPES = (TensorProto.INT4, TensorProto.UINT4)
_STATIC_OPERATORS = {"QuantizeLinear", "QLinearMatMul"}
# Standard operators that hide the steps inside them.
_OPAQUE_OPERATORS = {"Attention", "RMSNormalization", "SimplifiedLayerNormalization", "If", "Loop", "Scan"}


class Graph:
    """The nodes that lead to a file's first output: an encoder's states, or a decoder's logits."""

    def __init__(self, path: Path) -> None:
        self.path = path
        model = _load(path)
        self._opsets = {opset.domain: opset.version for opset in model.opset_import}
        nodes, self._stored = _flatten(model.graph)
        self.producers = {output: node for node in nodes for output in node.output if output}
        self.output: str = model.graph.output[0].name
        self.nodes = self._leading_to(self.output)
        self._refuse_unreadable()

        read = {name for node in self.nodes for name in node.input}
        self.inputs = [each for each in model.graph.input if each.name in read and each.name not in self._stored]
        self.constants = set(self._stored)  # the values that are the same for every input
        for node in self.nodes:
            if self.constants.issuperset(filter(None, node.input)):
                self.constants.update(node.output)

    @property
    def has_half_floats(self) -> bool:
        return any(tensor.data_type in _HALF_FLOATS for tensor in self._stored.values())

    def refusal(self, cause: str) -> ModelError:
        return ModelError(
            f"Cannot read the weights back from {self.path}: {cause}. "
            "Use the model's safetensors, or a plain export by Optimum in float32, float16 or dynamic int8."
        )

    def compute(self, name: str, inputs: Mapping[str, Value] | None = None) -> Value:
        """Compute a value in float32, whatever the graph's own precision. A constant needs no inputs."""
        values = dict(inputs or {})
        for node in self._leading_to(name):
            try:
                arguments = {each: self._look_up(each, values) for each in node.input if each}
                results = self._run(node, arguments)
            except ModelError:
                raise
            except Exception as error:  # each operator fails in its own way
                raise self.refusal(f"its {node.op_type} node {node.name!r} cannot be run ({error})") from error
            values.update(zip(node.output, map(_widen, results), strict=False))
        return self._look_up(name, values)

    def _look_up(self, name: str, values: Mapping[str, Value]) -> Value:
        """Stored tensors are read each time, so that a large model is not held twice."""
        return values[name] if name in values else _widen(_read_tensor(self._stored[name], self.path))

    def _run(self, node: NodeProto, arguments: dict[str, Value]) -> list[Value]:
        """Run one node. Activations are never rounded, since that noise would hide a wrong weight."""
        operands = [arguments.get(name, np.float32(0)) for name in node.input]  # a zero point may be left out
        if node.op_type == "Cast" and attribute(node, "to") in _HALF_FLOATS:
            return [np.asarray(operands[0], np.float32)]
        if node.op_type == "DynamicQuantizeLinear":
            return [np.asarray(each, np.float32) for each in (operands[0], 1, 0)]  # values, scale and zero point
        if node.op_type == "MatMulInteger":
            left, right, _, zero_point = [*operands, 0, 0][:4]
            return [left @ (np.asarray(right, np.float32) - zero_point)]
        with np.errstate(all="ignore"):  # T5 takes the logarithm of a distance of 0, and then discards it
            return list(ReferenceEvaluator(node, opsets=self._opsets).run(None, arguments))

    def _leading_to(self, name: str) -> list[NodeProto]:
        """The nodes that a value needs, each after those that it reads. Files are not always in that order."""
        needs: dict[str, list[str]] = {}  # a node goes by its first output
        waiting = [name] if name in self.producers else []
        while waiting:
            node = self.producers[waiting.pop()]
            if node.output[0] not in needs:
                needs[node.output[0]] = [
                    self.producers[each].output[0] for each in node.input if each in self.producers
                ]
                waiting += needs[node.output[0]]
        try:
            return [self.producers[output] for output in TopologicalSorter(needs).static_order()]
        except CycleError as error:
            raise self.refusal("its nodes form a cycle") from error

    def _refuse_unreadable(self) -> None:
        operators = {node.op_type for node in self.nodes}
        if operators & _FOUR_BIT_OPERATORS or any(each.data_type in _FOUR_BIT_TYPES for each in self._stored.values()):
            raise self.refusal("they are quantized to 4 bits")
        if operators & _STATIC_OPERATORS:
            raise self.refusal("it is quantized statically")
        fused = {name for name in operators if name in _OPAQUE_OPERATORS or not onnx.defs.has(name)}
        fused |= {node.op_type for node in self.nodes if node.domain not in ("", "ai.onnx")}
        if fused:
            raise self.refusal(f"it is optimized, or has fused operators ({', '.join(sorted(fused))})")


def attribute(node: NodeProto, name: str) -> Any:
    """A node's attribute, or None."""
    return next((onnx.helper.get_attribute_value(each) for each in node.attribute if each.name == name), None)


def data_files(path: Path) -> list[Path]:
    """The files in which a graph keeps tensors outside itself."""
    _, stored = _flatten(_load(path).graph)
    return sorted({_data_file(tensor, path) for tensor in stored.values() if uses_external_data(tensor)})


def _load(path: Path) -> onnx.ModelProto:
    try:
        model = onnx.load(path, load_external_data=False)
    except (DecodeError, OSError) as error:
        raise _damaged(path, error) from error
    if not model.graph.output or not model.opset_import:
        raise _damaged(path, "it holds no whole graph")
    return model


def _flatten(graph: onnx.GraphProto) -> tuple[list[NodeProto], dict[str, TensorProto]]:
    """A graph's nodes and stored tensors. Of a merged decoder, the half with no cache is taken: it has every weight."""
    nodes = []
    stored = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "If" and node.input[0] == _CACHE_SWITCH:
            inner_nodes, inner_stored = _inline(attribute(node, "else_branch"), node.output)
            nodes += inner_nodes
            stored |= inner_stored
        elif node.op_type == "Constant" and attribute(node, "value") is not None:
            stored[node.output[0]] = attribute(node, "value")
        else:
            nodes.append(node)
    return nodes, stored


def _inline(branch: onnx.GraphProto, outputs: Iterable[str]) -> tuple[list[NodeProto], dict[str, TensorProto]]:
    """A branch as part of the graph around it. Its values are renamed, since that graph may use the same names."""
    nodes, stored = _flatten(branch)
    own_names = [*stored, *(name for node in nodes for name in node.output if name)]
    renamed = {name: f"branch/{name}" for name in own_names}
    for node in nodes:
        node.input[:] = [renamed.get(name, name) for name in node.input]
        node.output[:] = [renamed.get(name, name) for name in node.output]
    for inner, outer in zip(branch.output, outputs, strict=False):
        # ONNX Runtime's converter to float16 gives the value its outer name, and leaves the branch's list as it was.
        result = renamed.get(inner.name) or renamed.get(outer, inner.name)
        nodes.append(onnx.helper.make_node("Identity", [result], [outer]))
    return nodes, {renamed[name]: tensor for name, tensor in stored.items()}


def _read_tensor(tensor: TensorProto, graph_path: Path) -> Value:
    """The onnx package's own reader of external data refuses links, and the hub's cache is made of them."""
    path = graph_path
    try:
        if uses_external_data(tensor):
            path = _data_file(tensor, graph_path)
            dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type)
            offset = ExternalDataInfo(tensor).offset or 0
            return np.array(np.memmap(path, dtype, "r", offset, tuple(tensor.dims)))
        return np.asarray(numpy_helper.to_array(tensor))
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise _damaged(path, error) from error


def _data_file(tensor: TensorProto, graph_path: Path) -> Path:
    location = next((Path(entry.value) for entry in tensor.external_data if entry.key == "location"), Path())
    if location.is_absolute() or ".." in location.parts or not location.name:
        raise ModelError(
            f"{graph_path} keeps {tensor.name} in {location}, which is outside its folder, and so is not read. "
            "Export the model again, with its external data beside the graph."
        )
    return graph_path.parent / location


def _damaged(path: Path, cause: object) -> ModelError:
    return ModelError(f"{path} is damaged or incomplete: {cause}. Fetch or export it again.")


def _widen(value: Value) -> Value:
    value = np.asarray(value)
    return value.astype(np.float32) if value.dtype.name in ("float16", "bfloat16") else value
