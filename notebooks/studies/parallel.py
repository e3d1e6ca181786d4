"""The long tables that the runner does not make use every core too."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from sklearn.utils.parallel import Parallel, delayed  # these pass warning filters to workers
from tqdm import tqdm

from srclib._workers import replacing_workers_quietly

T = TypeVar("T")


def in_parallel(function: Callable[..., T], tasks: Iterable[tuple]) -> list[T]:
    """``function(*task)`` for each task, in order, under a progress bar."""
    calls = [delayed(function)(*task) for task in tasks]
    with replacing_workers_quietly():
        running = Parallel(-1, return_as="generator")(calls)
        return list(tqdm(running, function.__name__, len(calls)))
