"""The `tonle` command line: its options and nothing else."""

import logging
import math
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import Field, asdict, fields
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click
import platformdirs
from click.core import ParameterSource

from service import logs
from tonle.errors import TonleError
from tonle.settings import PREPARERS_HELP, QUANTIZATIONS, DocumentLimits, Hardware, Limits, Monitoring

T = TypeVar("T")
Decorator = Callable[[Any], Any]


_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_MODE = click.Choice(["beam", "greedy", "adaptive", "sample"])


class _List(click.types.StringParamType):
    envvar_list_splitter = ","


class _PathOrUrl(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value if "://" in value else super().convert(value, param, ctx)


class _Number(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if math.isnan(number):  # which no comparison with the range refuses
            self.fail(f"{value!r} is not a number.", param, ctx)
        return number


def option(name: str, *other_names: str, **settings: Any) -> Decorator:
    """An option that is also a TONLE_* variable."""
    variable = "TONLE_" + name.removeprefix("--").replace("-", "_").upper()
    return click.option(name, *other_names, envvar=variable, show_envvar=True, show_default=True, **settings)


def options_of(*groups: Any) -> Decorator:
    """An option for each field of these settings."""

    def decorate(command: Any) -> Any:
        for field in reversed([field for group in groups for field in fields(group)]):
            flag = "--" + field.name.replace("_", "-")
            command = option(flag, type=_type_of(field), default=field.default, help=field.metadata["help"])(command)
        return command

    return decorate


def _type_of(field: Field[Any]) -> Any:
    if field.metadata["choices"]:
        return click.Choice(field.metadata["choices"])
    if field.type is int:
        return click.IntRange(min=-1 if field.default == -1 else 0)  # -1 leaves the choice to Tonle
    if field.type is float:
        return _Number(min=0, max=field.metadata["most"])
    return field.type


def gather(group: type[T], values: dict[str, Any]) -> T:
    """Make a dataclass of the options that are named like its fields."""
    return group(**{field.name: values[field.name] for field in fields(group)})  # type: ignore[arg-type]


data_option = option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    default=platformdirs.user_data_dir("tonle"),
    help="The folder for jobs, glossaries and keys.",
)
redis_option = option("--redis", required=True, help="The Redis URL that the API uses.")
log_option = option(
    "--log-format",
    type=click.Choice(["auto", "text", "json"]),
    default="auto",
    help="auto is text on a terminal, and otherwise JSON.",
    expose_value=False,
    callback=lambda _context, _option, form: logs.configure(form),
)
model_option = option(
    "--model",
    "models",
    type=_List(),
    multiple=True,
    default=["netra"],
    help="netra, t5-small, a Hugging Face id, a checkpoint, a model folder or a plug-in. Repeat it for several.",
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="tonle")
def cli() -> None:
    """Tonle, a translation service on CTranslate2."""


@cli.command()
@model_option
@option("--host", default="127.0.0.1", help="The address to listen on.")
@option("--port", default=8000, help="The port to listen on. 0 takes any free one.")
@data_option
@option("--redis", help="A Redis URL. With it, this is the API alone, and workers translate.")
@option(
    "--route",
    multiple=True,
    type=_List(),
    metavar="SOURCE:TARGET=MODEL",
    help="Give a pair to a model. * is any language.",
)
@option("--no-auth", is_flag=True, help="Ask for no API key, even beyond loopback.")
@option("--allow-host", multiple=True, type=_List(), help="A domain name to answer to when there are no keys.")
@option("--callback-host", multiple=True, type=_List(), help="A HOST, HOST:PORT or *.DOMAIN that callbacks may go to.")
@log_option
@options_of(Hardware, Limits, DocumentLimits)
def serve(**values: Any) -> None:
    """Serve the HTTP API."""
    from service.cli.serve import Serve
    from service.processes import running
    from service.processes.roles import ApiSettings

    values["hardware"] = gather(Hardware, values)
    values["limits"] = gather(Limits, values)
    values["document_limits"] = gather(DocumentLimits, values)
    values["settings"] = gather(ApiSettings, values)
    running.run(gather(Serve, values).run)


@cli.command()
@redis_option
@model_option
@log_option
@options_of(Hardware, Monitoring)
def worker(redis: str, models: list[str], **values: Any) -> None:
    """Translate what an API puts in Redis."""
    from service.processes import running
    from workers.models.loading import EmbeddedBackend
    from workers.worker import Worker

    worker = Worker(redis, EmbeddedBackend(models, gather(Hardware, values)))
    running.run(lambda stop: worker.run(stop, lambda: running.serve_metrics(gather(Monitoring, values))))


@cli.command()
@redis_option
@data_option
@log_option
@option("--preparers", type=click.IntRange(min=-1), default=-1, help=PREPARERS_HELP)
@options_of(DocumentLimits, Monitoring)
def job_worker(redis: str, data: Path, preparers: int, **values: Any) -> None:
    """Run document jobs. It needs the API's data folder, and no model."""
    from service.cli.job_worker import job_worker
    from service.processes import running

    limits = gather(DocumentLimits, values)
    monitoring = gather(Monitoring, values)
    running.run(lambda stop: job_worker(stop, redis, data, limits, monitoring, preparers))


@cli.group()
def keys() -> None:
    """Manage API keys. Running servers see a change at once."""


@keys.command("add")
@click.argument("label", metavar="[NAME]", default="")
@data_option
@click.option("--name", help="The same as NAME.")
@option("--rate", type=click.IntRange(min=1), help="The most requests a minute.")
@option("--characters", type=click.IntRange(min=1), help="The most characters a day.")
@option("--first", is_flag=True, help="Do nothing if the data folder has ever had a key.")
def add_key(label: str, name: str | None, **values: Any) -> None:
    """Add a key, and print it."""
    from service.cli.keys import add

    add(name=name or label, **values)


@keys.command("list")
@data_option
def list_keys(data: Path) -> None:
    """List the keys."""
    from service.cli.keys import show

    show(data)


@keys.command("revoke")
@click.argument("which", metavar="ID|NAME|KEY")
@data_option
def revoke_key(data: Path, which: str) -> None:
    """Revoke a key."""
    from service.cli.keys import revoke

    revoke(data, which)


@cli.command()
@click.argument("model", metavar="SOURCE")
@option("--out", required=True, type=click.Path(path_type=Path), help="The model folder to write.")
@option("--quantization", type=click.Choice(QUANTIZATIONS), default="int8")
@option("--preset", metavar="NAME|FILE", help="The model's family, or a TOML file that describes it.")
@option("--tokenizer", type=_FILE, help="A SentencePiece model, or a tokenizer.json.")
@option("--name", help="What requests call the model. By default, the source's name.")
@option("--keep", is_flag=True, help="Do nothing if --out is already a model folder.")
def convert(**values: Any) -> None:
    """Convert a checkpoint into a model folder."""
    from service.cli.convert import convert

    convert(**values)


@cli.command()
@click.argument("paths", metavar="[FILE|FOLDER|URL]...", nargs=-1, type=_PathOrUrl(exists=True, allow_dash=True))
@option("--to", "target", required=True, metavar="LANG")
@option("--from", "source", default="auto", metavar="LANG")
@model_option
@option("--url", help="Use this Tonle server, and load no model.")
@option("--key", help="The server's API key.")
@option("--output", "-o", metavar="PATH", help="A file, a folder, a URL such as s3://b/out, or - for standard output.")
@option("--mode", type=_MODE, default="beam")
@option("--digits", type=click.Choice(["source", "latin", "native"]), default="source")
@option("--word-breaks", is_flag=True, help="Put U+200B between Khmer words, so that lines can wrap.")
@option("--no-cache", is_flag=True, help="Translate repeated sentences afresh.")
@option("--glossary", type=_FILE, help="A CSV, TSV or Excel file of terms.")
@option("--memory", metavar="FILE_OR_ID", help="People's translations to reuse: TMX, XLIFF, PO, a table, or an id.")
@option("--columns", multiple=True, type=_List(), help="For tables: the columns to translate, by name or number.")
@option("--beside", is_flag=True, help="For tables: keep the originals, and add columns for the translations.")
@option("--confidence", is_flag=True, help="For tables: add a column with each row's confidence, from 0 to 1.")
@option("--encoding", metavar="NAME", help="Of the files that are not UTF-8, such as windows-1250.")
@option("--output-format", type=click.Choice(["docx"]), help="For PDFs: give an editable Word file instead.")
@option("--previous", type=_FILE, help="For message files: the existing translation, which is kept.")
@option("--overwrite", is_flag=True, help="Replace results that a person may have edited, except message files.")
@options_of(Hardware)
def translate(paths: list[str], models: list[str], url: str | None, **values: Any) -> None:
    """Translate files, folders or standard input."""
    import asyncio

    from service.cli.translate import translate
    from tonle.client.translator import AsyncTranslator

    if values["encoding"]:
        from tonle.charsets import stated_codec

        stated_codec(values["encoding"])  # refuses an unknown one before a model is loaded
    names = ("target", "source", "mode", "digits", "word_breaks", "glossary", "beside", "encoding", "previous")
    options = {name: values[name] for name in names}
    options |= {"cache": not values["no_cache"], "columns": list(values["columns"]), "overwrite": values["overwrite"]}
    options["output_format"] = values["output_format"]
    options["memory"] = values["memory"]
    if values["confidence"]:  # only then, so that earlier results still match their options
        options["confidence"] = True
    if url:
        model_was_typed = click.get_current_context().get_parameter_source("models") == ParameterSource.COMMANDLINE
        new_translator = partial(AsyncTranslator, models[0] if model_was_typed else None, url=url, key=values["key"])
    else:
        new_translator = partial(AsyncTranslator, models, **asdict(gather(Hardware, values)))
    if list(paths) == ["-"]:
        paths = []
    asyncio.run(translate(list(paths), values["output"], options, new_translator))


@cli.command("eval")
@click.argument("source_file", type=_FILE)
@click.argument("reference_file", type=_FILE)
@model_option
@option("--to", "target", required=True, metavar="LANG")
@option("--from", "source", default="auto", metavar="LANG")
@option("--mode", "modes", type=_MODE, multiple=True, default=["beam"], help="Repeat it to compare several.")
@option("--beam-size", type=click.IntRange(min=1), help="By default, the model's own.")
@option("--spbleu", is_flag=True, help="Add spBLEU, for which sacreBLEU downloads a tokenizer once.")
@option("--json", "as_json", is_flag=True, help="Print JSON.")
@option("--translations", type=click.Path(file_okay=False, path_type=Path), help="A folder to write them to.")
@options_of(Hardware)
def evaluate(**values: Any) -> None:
    """Score models on parallel files, a sentence a line."""
    import asyncio

    from service.cli.evaluate import Evaluation, evaluate
    from tonle.options import Options

    values["options"] = Options(**{name: values[name] for name in ("target", "source", "beam_size")})
    values["hardware"] = gather(Hardware, values)
    asyncio.run(evaluate(gather(Evaluation, values)))


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start a spinning thread for each core
    logs.configure("text")
    try:
        code = cli(standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        code = error.exit_code
    except (TonleError, OSError) as error:
        logging.error("Error: %s", error)
        code = 1
    except click.Abort:
        code = 130
    logging.shutdown()
    with suppress(OSError):
        sys.stdout.flush()
    # A normal exit would wait for any download or batch that is still running, though nobody wants its result.
    os._exit(code)
