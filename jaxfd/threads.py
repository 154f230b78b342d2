"""Spread blocks of NumPy work over the cores."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

_busy = threading.Lock()


def cores() -> int:
    """As many threads as BLAS may use, so that OMP_NUM_THREADS and joblib's limits hold."""
    return min((library.num_threads for library in _blas().lib_controllers), default=1)


def in_blocks(work: Callable[[slice], object], length: int, block: int, blas: bool = False) -> None:
    """Call `work` on consecutive slices of range(length), one thread a core.

    If the work uses `blas`, that gets one thread meanwhile: its own would spin on after each call
    and take a core from ours. The setting is global, so a second caller works alone.
    """
    pending = iter([slice(start, min(start + block, length)) for start in range(0, length, block)])

    def drain() -> None:
        for part in pending:
            work(part)

    if (length <= block and not blas) or not _busy.acquire(blocking=False):
        return drain()
    try:
        others = cores() - 1 if length > block else 0
        with _blas().limit(limits=1) if blas else nullcontext():
            helpers = [_workers(os.getpid()).submit(drain) for _ in range(others)]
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
