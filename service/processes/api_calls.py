"""The calls between a parent and its API processes, besides those about models."""

from tonle.processes.channel import Call


class WaitUntilReady(Call):
    """To a child. Answered once it can translate."""


class Drain(Call):
    """To a child. Answered once it has finished its requests."""


class ReadMetrics(Call):
    """To the parent. Answered with the whole server's metrics."""


class JoinRepeat(Call):
    """To the parent, for a DeepL request. Answered with its reply, after a `StartRepeat` or a `DropRepeat`."""

    key: bytes
    number: int


class StartRepeat(Call):
    """To a child: its request is new. Answered with the reply."""

    number: int


class DropRepeat(Call):
    """To a child: its request repeats another, and need not be kept."""

    number: int
