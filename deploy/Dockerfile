FROM python:3.11.13-slim-bookworm AS base

FROM base AS tools
RUN pip install --no-cache-dir uv==0.14.0
ENV UV_PROJECT_ENVIRONMENT=/app/venv UV_PYTHON_DOWNLOADS=never UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1

FROM tools AS build
WORKDIR /source
# Dependencies first, so that a change of code does not download them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-default-groups --no-install-project
COPY . .
RUN uv sync --frozen --no-default-groups --no-editable

# cuBLAS is all that the CTranslate2 wheel loads besides the host's driver.
FROM tools AS cublas
RUN uv pip install --no-deps --target /cuda nvidia-cublas-cu12==12.8.4.1

# Only conversion needs these. The lock has PyTorch's CUDA build, which takes gigabytes more, so that one pin is here.
FROM tools AS pytorch
ARG TORCH_SOURCE="--torch-backend cpu"
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN uv export --quiet --frozen --no-default-groups --extra onnx --extra transformers --no-hashes \
        --no-emit-project --no-emit-package torch --output-file locked.txt \
    && uv pip install --target /pytorch --constraints locked.txt $TORCH_SOURCE torch==2.13.0+cpu onnx transformers

FROM base AS runtime
# A new volume takes the owner and mode of the folder that it is mounted on.
RUN groupadd --gid 10001 tonle && useradd --uid 10001 --gid tonle --no-create-home tonle \
    && install -d -o tonle -g tonle -m 750 /kernels /models /redis-auth /secrets \
    && install -d -o tonle -g tonle -m 700 /data
ENV PATH=/app/venv/bin:$PATH
USER 10001:10001
CMD ["tonle", "--help"]

FROM runtime AS gpu
COPY --from=cublas /cuda/nvidia/cublas/lib /app/cublas
ENV LD_LIBRARY_PATH=/app/cublas NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=build /app/venv /app/venv
COPY --chmod=755 deploy/bin /app/bin

FROM runtime AS convert
COPY --from=pytorch /pytorch /app/pytorch
ENV PYTHONPATH=/app/pytorch
COPY --from=build /app/venv /app/venv
COPY --chmod=755 deploy/bin /app/bin

FROM runtime AS cpu
# Job workers run in this image, and read scanned PDFs with Tesseract.
USER root
RUN apt-get update \
    && apt-get install -y --no-install-recommends tesseract-ocr tesseract-ocr-eng tesseract-ocr-khm \
    && rm -rf /var/lib/apt/lists/*
USER 10001:10001
COPY --from=build /app/venv /app/venv
COPY --chmod=755 deploy/bin /app/bin
