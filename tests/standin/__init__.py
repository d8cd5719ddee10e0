"""A tiny model of Netra's architecture, for tests and timing.

Random weights never end a sentence, so they can neither test nor time a service. The stand-in has memorised the few
hundred sentences of `pairs.py` in both directions. It says nothing about quality and is never offered to users.
"""

from pathlib import Path

RELEASE = Path(__file__).parent / "release"
