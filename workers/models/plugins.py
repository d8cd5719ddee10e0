"""Finds a plug-in among the installed packages, and loads it. One that nobody asks for is never imported."""

import hashlib
import inspect
import logging
import re
from collections.abc import Iterable
from importlib.metadata import EntryPoint, distributions
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from converters.sources import BUILT_IN
from tonle.errors import ModelError
from tonle.languages import base_code
from tonle.models.backend import DecodingOptions, SearchResult
from tonle.models.manifest import Direction, Manifest, PluginInfo, Search, TokenizerInfo, Tokens, is_model_folder
from tonle.models.plugin_codec import UNSCORED, codec_for
from tonle.models.tokenizer import SLICE_CHARACTERS, Alphabet
from tonle.plugin import ENTRY_POINT_GROUP, Model
from tonle.settings import Hardware
from tonle.text.scripts import script_of
from workers.engine.devices import place_plugin
from workers.engine.plugin import OPTIONS, PluginEngine, PluginThread, Raised

log = logging.getLogger(__name__)

_NAME = re.compile(r"\w[\w.-]*")  # with no slash, so that it cannot pass for a path or a Hugging Face id
# In an order that sorting by length or by letter would change, in either direction.
_PROBES = ["The river is 25 metres wide.", "We walked to the old market at 7 in the morning.", "Good night."]

_Language = Annotated[str, Meta(pattern=r"^[A-Za-z]{2,8}([-_][A-Za-z0-9]+)*$")]


class _Attributes(Struct):
    """What a plug-in's model says of itself."""

    version: Annotated[str, Meta(min_length=1)]
    pairs: Annotated[list[tuple[_Language, _Language]], Meta(min_length=1)]
    # Judgements: the default is about 128 tokens of English, and the least leaves room for a few words.
    max_characters: Annotated[int, Meta(ge=32)] = 500
    alphabet: str = ""
    licence: str = "unknown"

    def __post_init__(self) -> None:
        for source, target in self.pairs:
            if base_code(source) == base_code(target):
                raise ValueError(f"{source} and {target} are one language")


def installed_plugins() -> dict[str, dict[str, EntryPoint]]:
    """Entry points by their name, and then by their package's. A name that is not free for a plug-in is left out."""
    found: dict[str, dict[str, EntryPoint]] = {}
    for package in distributions():
        try:
            entry_points = package.entry_points.select(group=ENTRY_POINT_GROUP)
        except (TypeError, ValueError) as error:  # one package's damaged metadata must not hide the others
            log.warning("The entry points of %s cannot be read: %s", package.name, error)
            continue
        for entry_point in entry_points:
            if _is_free(entry_point.name):
                found.setdefault(entry_point.name, {}).setdefault(package.name, entry_point)
    return found


def find_plugin(model: str) -> EntryPoint | None:
    """The plug-in that a --model value names, if it names one. A built-in model or a model folder comes first."""
    if not _is_free(model) or is_model_folder(Path(model)):
        return None
    by_package = installed_plugins().get(model, {})
    if len(by_package) > 1:
        raise ModelError(f"Several packages have a plug-in of this name: {', '.join(sorted(by_package))}. Keep one.")
    return next(iter(by_package.values()), None)


def load_plugin(entry_point: EntryPoint, name: str, hardware: Hardware) -> PluginEngine:
    """An engine that has been seen to translate, and to keep a batch in order."""
    assert entry_point.dist
    package = f"{entry_point.dist.name} {entry_point.dist.version}"
    log.info("Loading the plug-in %s, of %s", entry_point.name, package)
    try:
        return _load(entry_point, package, name, hardware)
    except Raised as error:
        log.error("The plug-in %s raised an error as it loaded", entry_point.name, exc_info=error.__cause__)
        cause = f"{error} ({error.__cause__})"  # no user's text has reached it yet
    except ModelError as error:
        cause = str(error)
    raise ModelError(f"It cannot be loaded: {cause}. Check the package {package} and its settings.")


def _is_free(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and all(name.lower() != source.name for source in BUILT_IN)


def _load(entry_point: EntryPoint, package: str, name: str, hardware: Hardware) -> PluginEngine:
    thread = PluginThread(hardware.plugin_timeout)
    model: Model = thread.call(lambda: entry_point.load()())
    attributes = _read_attributes(model, thread)
    parameters = thread.call(lambda: inspect.signature(model.translate).parameters)
    options = tuple(option for option in OPTIONS if option in parameters)

    identity = msgspec.json.encode([package, entry_point.name, attributes.version])
    manifest = Manifest(
        name=name,
        fingerprint=hashlib.sha256(identity).hexdigest()[:16],
        origin=f"{package}, version {attributes.version}",
        licence=attributes.licence,
        quantization="",
        tokenizer=TokenizerInfo("slices", file=""),
        tokens=Tokens(),
        max_tokens=2 * attributes.max_characters // SLICE_CHARACTERS,  # the pipeline divides a sentence at half of it
        directions=_directions(attributes.pairs),
        search=Search(adaptive_below=UNSCORED),  # so that the lack of a score is no reason to search again
        calibration={},
        plugin=PluginInfo(attributes.max_characters, options),
    )
    scripts = {script_of(direction.source) for direction in manifest.directions}
    tokenizer = manifest.load_tokenizer(msgspec.json.encode(Alphabet(attributes.alphabet, sorted(scripts))))
    codec = codec_for(manifest, tokenizer, controls=())
    engine = PluginEngine(model, attributes.pairs, options, thread, codec, place_plugin(hardware))
    _check_order(engine, [probe[: attributes.max_characters] for probe in _PROBES])
    return engine


def _read_attributes(model: Model, thread: PluginThread) -> _Attributes:
    def read() -> dict[str, object]:
        return {name: getattr(model, name) for name in _Attributes.__struct_fields__ if hasattr(model, name)}

    try:
        return msgspec.convert(thread.call(read), _Attributes)
    except msgspec.ValidationError as error:
        raise ModelError(f"the plug-in's attributes are not as docs/plugins.md describes them ({error})") from error


def _directions(pairs: Iterable[tuple[str, str]]) -> tuple[Direction, ...]:
    return tuple(dict.fromkeys(Direction(base_code(source), base_code(target)) for source, target in pairs))


def _check_order(engine: PluginEngine, probes: list[str]) -> None:
    """Raise if a sentence in a batch gets another one's translation, as when a plug-in sorts and does not sort back."""
    decoding = DecodingOptions(*engine.manifest.pairs[0])
    together = _texts(engine.translate(probes, decoding))
    alone = _texts(engine.translate([probe], decoding)[0] for probe in probes)
    if together != alone and sorted(together) == sorted(alone):
        raise ModelError("the plug-in returned a batch's translations in another order than its sentences")


def _texts(results: Iterable[SearchResult]) -> list[str]:
    return [result.outputs[0][0] for result in results]
