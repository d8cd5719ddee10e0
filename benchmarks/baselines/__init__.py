"""Other ways to run the same weights: runtimes that are called in process, and LibreTranslate's server."""

import os

# ONNX Runtime, which LibreTranslate uses too, has a client that reports its use to Microsoft. Children inherit this.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
