"""One job on several cores, by forking: a plan is too large to send to another process."""

import multiprocessing
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection
from typing import Any, TypeVar

T = TypeVar("T")


def in_parts(job: Callable[[int], T], parts: int) -> list[T]:
    """`job(0)` in this process and each other part in a child. Any part's error is raised here."""
    context = multiprocessing.get_context("fork")
    with ExitStack() as cleanup:
        pipes = []
        for part in range(1, parts):
            ours, theirs = context.Pipe(duplex=False)
            child = context.Process(target=_report, args=(job, part, ours, theirs))
            child.start()
            theirs.close()
            pipes.append(cleanup.enter_context(ours))
            cleanup.callback(child.join)
            cleanup.callback(child.kill)
        return [job(0), *(_result(pipe) for pipe in pipes)]


@contextmanager
def tickets(count: int) -> Iterator[Iterator[int]]:
    """The numbers below `count`, at most 256, each for whichever forked process asks first."""
    reader, writer = os.pipe()
    os.write(writer, bytes(range(count)))
    os.close(writer)
    try:
        yield (ticket[0] for ticket in iter(lambda: os.read(reader, 1), b""))
    finally:
        os.close(reader)


def _report(job: Callable[[int], T], part: int, reader: Connection, writer: Connection) -> None:
    # With no reader left, the child of a killed parent fails to send, and so ends too.
    reader.close()
    outcome: T | BaseException
    try:
        outcome = job(part)
    except BaseException as error:
        outcome = error
    try:
        writer.send(outcome)
    finally:
        os._exit(0)


def _result(pipe: Connection) -> Any:
    try:
        outcome = pipe.recv()
    except EOFError:
        raise ChildProcessError(0, "a worker was killed, perhaps for want of memory") from None
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome
