"""Tonle's Python API, and what the converters, the workers and the service share.

The API's names are imported on first use, since every process of a server imports this package too.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tonle.client.blocking import Translator as Translator
    from tonle.client.memories import Memory as Memory
    from tonle.client.results import FileResult as FileResult
    from tonle.client.results import FileResults as FileResults
    from tonle.client.results import Glossary as Glossary
    from tonle.client.results import Segment as Segment
    from tonle.client.results import Translation as Translation
    from tonle.client.translator import AsyncTranslator as AsyncTranslator
    from tonle.errors import TonleError as TonleError

_MODULES = {
    "AsyncTranslator": "tonle.client.translator",
    "FileResult": "tonle.client.results",
    "FileResults": "tonle.client.results",
    "Glossary": "tonle.client.results",
    "Memory": "tonle.client.memories",
    "Segment": "tonle.client.results",
    "TonleError": "tonle.errors",
    "Translation": "tonle.client.results",
    "Translator": "tonle.client.blocking",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'tonle' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
