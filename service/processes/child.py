"""Where a child starts. It reads its assignment on standard input, and works until its parent closes the channel."""

import logging
import os
import pickle
import socket
import sys

from tonle.processes.lifetime import follow_parent


async def _work(data: bytes) -> None:
    from service import logs
    from service.processes.roles import ApiRole, Assignment
    from tonle.processes.channel import Channel

    assignment: Assignment = pickle.loads(data)
    logs.configure(assignment.log_format)
    parent = await Channel.open(socket.socket(fileno=assignment.channel))
    status = 0
    try:
        if isinstance(assignment.role, ApiRole):
            from service.processes.api import work_as_child

            await work_as_child(assignment.role, parent)
        else:
            from service.processes.chunk_workers import work_on_chunks_as_child

            await work_on_chunks_as_child(assignment.role, parent)
    except Exception:
        logging.exception("A child process failed")
        status = 1
    logging.shutdown()
    os._exit(status)  # a normal exit would wait for threads whose work nobody wants


if __name__ == "__main__":
    follow_parent()  # before the slow imports, during which Ctrl-C would print a traceback
    from service.processes.running import run_loop

    run_loop(_work(sys.stdin.buffer.read()))
