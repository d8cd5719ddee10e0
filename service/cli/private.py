"""The server that `tonle.Translator(model=...)` starts. See tonle/client/private_server.py."""

import asyncio
import logging
import os
import sys
import threading
from pathlib import Path
from typing import BinaryIO

import msgspec

from service import logs
from service.cli.serve import Serve
from service.processes import running
from service.processes.roles import ApiSettings
from tonle.client.private_server import Launch, Launched
from tonle.errors import TonleError
from tonle.settings import MB, DocumentLimits, Limits
from tonle.storage.data_folder import open_data_folder
from tonle.storage.jobs.lasting import let_progress_last
from tonle.storage.keys import Keys
from tonle.storage.leftovers import scratch_folder
from tonle.text.language import likelihoods

# Its only caller decides how long to wait, and may send a book as one text. Judgements.
_LIMITS = Limits(max_request_bytes=64 * MB, request_timeout=86_400)


def _take_stdout() -> BinaryIO:
    """Keep the pipe to the program for the answer. Whatever a plug-in prints goes to standard error."""
    pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return pipe


def _answer(pipe: BinaryIO, launched: Launched) -> None:
    pipe.write(msgspec.json.encode(launched) + b"\n")
    pipe.flush()


async def _serve(launch: Launch, data: Path, pipe: BinaryIO, stop: asyncio.Event) -> None:
    def on_input() -> None:
        asyncio.get_running_loop().remove_reader(sys.stdin)
        stop.set()

    asyncio.get_running_loop().add_reader(sys.stdin, on_input)
    _, key = Keys(open_data_folder(data)).add("", None, None)  # others on this machine can reach the port too
    let_progress_last(data)
    settings = ApiSettings(data, None, (), False, (), _LIMITS, DocumentLimits())
    server = Serve("127.0.0.1", 0, launch.models, launch.hardware, settings)
    await server.run(stop, on_ready=lambda url: _answer(pipe, Launched(url, key)))


def main() -> None:
    pipe = _take_stdout()
    logs.configure("quiet")
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as unbuffered:  # what follows means "stop"
        launch = msgspec.json.decode(unbuffered.readline(), type=Launch)
    threading.Thread(target=likelihoods.scores, args=("a", ()), daemon=True).start()  # loads beside the models
    with scratch_folder() as data:
        try:
            running.run(lambda stop: _serve(launch, data, pipe, stop))
        except (TonleError, OSError) as error:
            _answer(pipe, Launched(error=str(error)))
    logging.shutdown()
    os._exit(0)  # a normal exit would wait for any download or batch that is still running


if __name__ == "__main__":
    main()
