"""Jobs that a second process starts on, while the command goes on with other work."""

import multiprocessing
import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO, TypeVar

from aifactory_iac.outputs.folder.workers import tickets

T = TypeVar("T")


@contextmanager
def in_background(jobs: Sequence[Callable[[], T]]) -> Iterator[Callable[[], list[T]]]:
    """Gives a function that does the jobs that are still left, and returns the results of all.

    The child writes to a file and not to a pipe, so that it can end, and free its memory, at once.
    """
    with tickets(len(jobs)) as numbers, TemporaryFile() as file:

        def work() -> dict[int, T]:
            return {number: jobs[number]() for number in numbers}

        def results() -> list[T]:
            done = work()
            child.join()
            if child.exitcode == 0:
                file.seek(0)
                done |= pickle.load(file)
            # If the child failed or was killed, its jobs are done here, and raise their own errors.
            return [done[n] if n in done else job() for n, job in enumerate(jobs)]

        child = multiprocessing.get_context("fork").Process(target=_report, args=(work, file))
        child.start()
        try:
            yield results
        finally:
            child.kill()
            child.join()


def _report(work: Callable[[], object], file: IO[bytes]) -> None:
    status = 1
    try:
        pickle.dump(work(), file)
        file.flush()
        status = 0
    finally:
        os._exit(status)
