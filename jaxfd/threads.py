"""Spread blocks of NumPy work over the cores."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from threadpoolctl import ThreadpoolController

_busy = threading.Lock()


def in_blocks(work: Callable[[slice], object], length: int, block: int) -> None:
    """Call `work` on consecutive slices of range(length), one thread a core.

    There are as many threads as BLAS may use, so OMP_NUM_THREADS and joblib's limits hold. BLAS
    has one thread meanwhile. That setting is global, so a second caller works alone.
    """
    blocks = (slice(start, min(start + block, length)) for start in range(0, length, block))
    pending = iter(list(blocks))

    def drain() -> None:
        for part in pending:
            work(part)

    if length <= block or not _busy.acquire(blocking=False):
        return drain()
    try:
        cores = min((library.num_threads for library in _blas().lib_controllers), default=1)
        with _blas().limit(limits=1):
            helpers = [_workers(os.getpid()).submit(drain) for _ in range(cores - 1)]
            try:
                drain()
            finally:
                list(pending)  # after an error or Ctrl-C, leave the helpers nothing to do
                for helper in helpers:
                    helper.result()
    finally:
        _busy.release()


@cache
def _workers(process: int) -> ThreadPoolExecutor:
    """Starting a thread costs as much as a small job. A forked process needs its own."""
    return ThreadPoolExecutor(thread_name_prefix="jaxfd")


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
