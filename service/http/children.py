"""Has a child with a memory cap read an upload, while its caller waits."""

from typing import Any, TypeVar

from service.http.bodies import Upload
from service.http.gateway import AnyRequest, departure, gateway_of
from tonle.charsets import stated_codec
from tonle.documents.document import Document
from tonle.documents.sandbox.parent import Crash, open_sandbox
from tonle.errors import BadRequest, Unavailable
from tonle.tasks import first_of, lane

T = TypeVar("T")

_CHILDREN_A_KEY = 2  # of one kind at once, in one process. A judgement: each takes a core, and the others wait


async def ask_child(request: AnyRequest, module: str, asked: Any, kind: type[T], filename: str) -> T:
    """The answer of the child that `module` runs. It is killed if the caller hangs up, or the server stops."""
    package, _, program = module.rpartition(".")

    async def run() -> T:
        async with lane(module, _CHILDREN_A_KEY), open_sandbox(program, package) as child:
            return await child.ask(asked, kind)

    try:
        answer: T = await first_of(run(), departure(request), gateway_of(request).end_of_grace())
    except Crash as crash:
        raise Unavailable(f"{filename} was not read: {crash}. Send it again, or split it.") from None
    return answer


def table_of_pairs(
    request: AnyRequest, file: Upload, source_column: str | None, target_column: str | None, encoding: str
) -> Document:
    """An uploaded glossary or memory, as its child is given it."""
    columns = [column for column in (source_column, target_column) if column]
    if len(columns) == 1:
        raise BadRequest("Give both source_column and target_column, or neither.")
    if encoding:
        stated_codec(encoding)  # refuses an unknown one
    limits = gateway_of(request).jobs.store.limits
    return Document(file.path, file.name, "", columns=columns, encoding=encoding or None, limits=limits)
