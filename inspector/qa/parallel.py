"""Work on all cores, in order and in flat memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

import psutil

Item = TypeVar("Item")
Done = TypeVar("Done")


def usable_cores() -> int:
    return len(psutil.Process().cpu_affinity())


def map_ahead(
    work: Callable[[Item], Done], items: Iterable[Item], workers: int, batch: int
) -> Iterator[Done]:
    """`map` on threads, which suffice because decoding and the kernels release the GIL.

    `Executor.map` would take in every item at once; this keeps two batches a worker ahead of its reader.
    """
    remaining = iter(items)
    running: deque[Future[list[Done]]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        while some := list(islice(remaining, batch)):
            running.append(pool.submit(list, map(work, some)))
            if len(running) > 2 * workers:
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
