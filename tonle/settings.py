"""Settings. The command line makes an option and a TONLE_* variable of each field."""

from dataclasses import dataclass, field
from typing import Any

MB = 1 << 20
QUANTIZATIONS = ("int8", "int8_float16", "float16", "float32")
COMPUTE_TYPES = ("int8", "int8_float16", "int8_bfloat16", "float16", "bfloat16", "float32")
MOST_PREPARERS = 32  # of one kind. More would supply more than one engine process can batch (docs/benchmarks.md)
PREPARERS_HELP = "API processes, and as many for jobs' chunks. -1 has as many as the models need, and 0 has none."


def _setting(default: object, meaning: str, choices: tuple[str, ...] = (), most: int = 10**9) -> Any:
    """`most` bounds a float, which could otherwise be infinite."""
    return field(default=default, metadata={"help": meaning, "choices": choices, "most": most})


@dataclass(frozen=True)
class Hardware:
    device: str = _setting("auto", "auto, cpu, cuda (every GPU) or cuda:N.")
    compute_type: str = _setting(
        "auto", "auto is int8 on a CPU. On a GPU it suits the model.", ("auto", *COMPUTE_TYPES)
    )
    replicas: int = _setting(0, "Batches that run at once. 0 is one for each usable CPU, or two for each GPU.")
    threads: int = _setting(1, "Threads of each CPU replica. More replicas usually do better.")
    preparers: int = _setting(-1, PREPARERS_HELP)
    batch_tokens: int = _setting(0, "Padded source tokens in a batch. 0 suits the device; 1 turns batching off.")
    plugin_timeout: float = _setting(300.0, "Seconds that a plug-in may take to load, or over a batch. 0 is no limit.")


@dataclass(frozen=True)
class Monitoring:
    metrics_host: str = _setting("127.0.0.1", "The address on which to serve /metrics.")
    metrics_port: int = _setting(0, "The port on which to serve /metrics. 0 serves none.")


@dataclass(frozen=True)
class Limits:
    max_texts: int = _setting(2000, "Texts in one request.")
    max_request_bytes: int = _setting(2 * MB, "Bytes in one request.")
    max_waiting_bytes: int = _setting(4 * MB, "Bytes of text that one key may have in progress.")
    max_buffered_bytes: int = _setting(24 * MB, "Bytes of bodies that one key may have in memory.")
    max_uploading_bytes: int = _setting(4096 * MB, "Bytes of files that one key may be uploading.")
    request_timeout: float = _setting(120.0, "Seconds that a request may take.")
    read_timeout: float = _setting(30.0, "Seconds to wait for a request's headers, or for more of its body.")
    cache_bytes: int = _setting(32 * MB, "Memory for recent translations. 0 turns the cache off.")
    max_beam_size: int = _setting(16, "The largest beam_size.")
    max_alternatives: int = _setting(8, "The most alternatives.")


@dataclass(frozen=True)
class DocumentLimits:
    max_upload_bytes: int = _setting(1024 * MB, "Bytes in an uploaded file.")
    max_loaded_bytes: int = _setting(100 * MB, "Bytes in a file of a format that is held in memory.")
    max_unpacked_bytes: int = _setting(1024 * MB, "Bytes that an archive may unpack to.")
    max_pdf_pages: int = _setting(5000, "Pages in a PDF.")
    document_memory_bytes: int = _setting(4096 * MB, "Memory for reading and writing one file.")
    keep_days: float = _setting(7.0, "Days for which a finished job is kept.", most=10**6)  # dates end in 9999
    jobs: int = _setting(2, "Jobs that one process runs at once. One more may run for a key that has none running.")
    max_unfinished_jobs: int = _setting(10_000, "Jobs that one key may have waiting or running.")
    max_unfinished_bytes: int = _setting(10_240 * MB, "Bytes in the files of one key's unfinished jobs.")
    max_page_pixels: int = _setting(150_000_000, "Pixels in the picture of a scanned page.")
    pdf_fonts: str = _setting("", "A folder of fonts, for PDFs in scripts other than Khmer, Latin, Greek and Cyrillic.")
