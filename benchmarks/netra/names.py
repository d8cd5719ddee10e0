"""The contenders' names and the ways of searching, which the measurements and the report share."""

BEAM_SIZES = {"greedy": 1, "beam": 5}

TONLE = "Tonle"
THROUGH_REDIS = "Tonle through Redis"
UNBATCHED = "Batches of one"
LISTS = "Lists"
JOB = f"Job, {TONLE}"
JOB_THROUGH_REDIS = f"Job, {THROUGH_REDIS}"
COMMAND = "Command line"
COMMAND_THROUGH_REDIS = "Command line, on a server with Redis"

PYTORCH = "PyTorch"
BARE = "CTranslate2"
BARE_ON_TOKENS = "CTranslate2 on ready tokens"
ONNX_FLOAT = "ONNX Runtime float32"
ONNX_INT8 = "ONNX Runtime int8"
LIBRETRANSLATE = "LibreTranslate"
