"""Spread a kernel over blocks of rows, on as many threads as the process allows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numba
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from srclib.geometry.vectors import TILE

PAIRS_PER_BLOCK = 4_000_000  # about a millisecond: less is not worth a thread
_thread_pools = cache(ThreadpoolController)


def n_threads() -> int:
    """The least that ``NUMBA_NUM_THREADS``, ``OMP_NUM_THREADS`` and ``threadpool_limits`` allow.

    ``numba.get_num_threads`` would start OpenMP, after which a forked child cannot run.
    """
    limits = [pool["num_threads"] for pool in _thread_pools().select(user_api="openmp").info()]
    return min([numba.config.NUMBA_NUM_THREADS, *limits])  # type: ignore[attr-defined]


def spread(
    task: Callable[[Any], Any], stages: Sequence[Sequence[Any]], title: str | None
) -> Iterator[Any]:
    """Yield ``task(item)`` for each item, stage after stage, under a progress bar if titled."""
    pool = ThreadPoolExecutor(n_workers := n_threads())
    run: Any = pool.map if n_workers > 1 else map
    results = (result for stage in stages for result in run(task, stage))
    try:
        yield from tqdm(results, title, sum(map(len, stages)), leave=False) if title else results
    finally:
        pool.shutdown(cancel_futures=True)  # so that an interrupt does not wait for the whole pass


def over_blocks(
    kernel: Callable[..., Any],
    inputs: tuple[Any, ...],
    n_rows: int,
    n_others: int,
    title: str | None,
    gather: Callable[[Iterable[Any]], Any] = list,
) -> Any:
    """Gather ``kernel(first, last, *inputs)`` over blocks of rows that each meet ``n_others``."""
    if n_rows * n_others <= PAIRS_PER_BLOCK:
        return gather([kernel(0, n_rows, *inputs)])
    size = TILE * (1 + max(PAIRS_PER_BLOCK // (TILE * n_others), n_rows // (TILE * 50)))

    def task(first: int) -> Any:
        return kernel(first, min(first + size, n_rows), *inputs)

    return gather(spread(task, [range(0, n_rows, size)], title))
