"""Runs cases in a child with limits on time and memory, and says what went wrong."""

import gc
import resource
import signal
import sys
import time
import traceback
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import loky

import tonle
from benchmarks.fuzz.parsers import Case, parse
from tonle.settings import DocumentLimits

# These are judgements. The slowest linear parsers take about 3 s for the largest input.
_MOST_CPU_SECONDS = 10
_MOST_SECONDS = 300  # on the clock, for native code that no signal interrupts
_SOURCE = Path(tonle.__file__).parent


class Outcome(NamedTuple):
    cpu_seconds: float
    has_result: bool = False
    fault: str = ""  # the same for inputs that fail in the same place
    details: str = ""


class Hang(BaseException):
    """Not an Exception, so that no parser catches it."""


class Trials:
    def __init__(self) -> None:
        self._child = loky.ProcessPoolExecutor(1, initializer=_set_limits)

    def run(self, case: Case) -> Outcome:
        try:
            return self._child.submit(_run, case).result(_MOST_SECONDS)
        except (TimeoutError, loky.BrokenProcessPool) as error:
            self.close()
            self._child = loky.ProcessPoolExecutor(1, initializer=_set_limits)
            return Outcome(0, fault=f"{type(error).__name__} of the process, on {case.suffix}", details=str(error))

    def close(self) -> None:
        self._child.shutdown(kill_workers=True)


def _set_limits() -> None:
    def interrupt(*_: object) -> None:
        stacks = [traceback.format_stack(frame) for frame in sys._current_frames().values()]
        raise Hang("".join(chain.from_iterable(stacks)))  # of every thread, since the pipeline works in several

    signal.signal(signal.SIGPROF, interrupt)
    memory = DocumentLimits().document_memory_bytes
    resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    gc.freeze()  # or a collection would cost more than a small case


def _run(case: Case) -> Outcome:
    started = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, _MOST_CPU_SECONDS)
    try:
        has_result = parse(case)
        return Outcome(time.process_time() - started, has_result)
    except BaseException as error:  # a panic in Rust is no Exception either
        details = "".join(traceback.format_exception(error))
        return Outcome(time.process_time() - started, fault=_fault(case, error), details=details)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _fault(case: Case, error: BaseException) -> str:
    """The error, with the last line of Tonle's that it passed through."""
    frames = traceback.extract_tb((error.__cause__ or error).__traceback__)
    own = [frame for frame in frames if Path(frame.filename).is_relative_to(_SOURCE)]
    place = f"{Path(own[-1].filename).relative_to(_SOURCE)}:{own[-1].lineno}" if own else case.suffix
    if isinstance(error, AssertionError):
        return f"{error or 'AssertionError'}, in {case.suffix} at {place}"
    return f"{type(error).__name__} at {place}"
