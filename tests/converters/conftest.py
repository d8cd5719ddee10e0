from importlib.util import find_spec

# These run in the environment of scripts/setup-reference. The usual one has no PyTorch, to show that none is needed.
NEED_PYTORCH = ["test_embeddings.py", "test_exports.py", "test_families.py", "test_pytorch.py"]
collect_ignore = [] if find_spec("torch") else NEED_PYTORCH
