"""What every child does first, so that it neither outlives its parent nor stops before it."""

import ctypes
import signal
import sys

_PR_SET_PDEATHSIG = 1  # from Linux's prctl.h


def follow_parent() -> None:
    # Ctrl-C and service managers signal the whole group. The parent decides when its children stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if sys.platform == "linux":  # elsewhere, a child ends when it finds its pipe closed
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
