"""Reads a T5's weights back from its export to ONNX.

`files` chooses the graphs, `graph` opens one, `steps` finds its weights, `t5` names them, and `check` compares the
converted model with the graphs. Only `files` can be imported without the `onnx` extra.
"""
