from importlib.util import find_spec

# It runs in the environment of scripts/setup-reference.
collect_ignore = [] if find_spec("onnxruntime") else ["test_onnx_plugin.py"]
