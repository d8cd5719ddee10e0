"""What every translate route goes through: the limits, admission, the deadline and the pipeline."""

import asyncio
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

from litestar import Request

from tonle.errors import Busy, TimedOut, TooLarge
from tonle.options import Options
from tonle.pipeline import Pipeline, Translation
from tonle.seam import Catalog
from tonle.settings import Limits
from tonle.tasks import first_of

AnyRequest = Request[Any, Any, Any]
# What a request weighs besides its body, so that a flood of tiny ones is bounded too.
_REQUEST_BYTES = 4096


class Translated(NamedTuple):
    translations: list[Translation]
    headers: dict[str, str]


@dataclass
class Gateway:
    catalog: Catalog
    limits: Limits
    waiting_bytes: int = 0

    async def translate(self, request: AnyRequest, texts: list[str], options: Options) -> Translated:
        started, limits = time.perf_counter(), self.limits
        if len(texts) > limits.max_texts:
            raise TooLarge(
                f"The request has {len(texts)} texts, and the limit is {limits.max_texts}. "
                "Send fewer, or send a file to /v1/jobs."
            )
        options.check(limits)
        pipeline = Pipeline(self.catalog, options)
        weight = len(await request.body()) + _REQUEST_BYTES
        if self.waiting_bytes and self.waiting_bytes + weight > limits.max_waiting_bytes:
            raise Busy(
                f"The server has its limit of work waiting ({limits.max_waiting_bytes} bytes). Try again shortly."
            )
        self.waiting_bytes += weight
        try:
            async with asyncio.timeout(limits.request_timeout):
                translations = await first_of(pipeline.translate(texts), _departure(request))
        except TimeoutError:
            raise TimedOut(
                f"The request took longer than the limit of {limits.request_timeout:g} s, and was dropped. "
                "Send less at a time, or send a file to /v1/jobs."
            ) from None
        finally:
            self.waiting_bytes -= weight
        queue = max(time.perf_counter() - started - pipeline.inference, 0)
        timing = f"queue;dur={queue * 1000:.1f}, inference;dur={pipeline.inference * 1000:.1f}"
        return Translated(translations, {"Server-Timing": timing})


async def _departure(request: AnyRequest) -> None:
    """Raise when the caller hangs up, so that its work is dropped."""
    while (await request.receive())["type"] != "http.disconnect":
        pass
    raise TimedOut("The caller closed the connection.")
