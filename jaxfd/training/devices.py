"""Spreading waves of runs over the cores and devices of one process."""

import os
import queue
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, TypeVar

import jax
import psutil

from jaxfd.compilation import on_cpu
from jaxfd.errors import InputError
from jaxfd.training.fitting import Stopped

Wave = TypeVar("Wave")

USABLE_MEMORY = 0.7  # the rest is left to the compiler, the recordings and other programs
LARGEST_WAVE = 512
GPU_GRANTS = "SLURM_JOB_GPUS", "SLURM_STEP_GPUS", "CUDA_VISIBLE_DEVICES"


def require_granted_gpu() -> None:
    """Refuse to spend a GPU allocation on the CPU."""
    no_gpu = "", "-1", "NoDevFiles"
    grants = [name for name in GPU_GRANTS if os.environ.get(name, "") not in no_gpu]
    if grants and on_cpu() and jax.config.jax_platforms != "cpu":  # type: ignore[attr-defined]
        raise InputError(
            f"{grants[0]} gives this job a GPU, but JAX cannot use it. Install jaxfd[cuda] and "
            "check the driver, or set JAX_PLATFORMS=cpu to run on the CPU on purpose."
        )


def workers(run_bytes: int) -> list[Any]:
    """The device of each worker: one for each accelerator, or for each core that memory allows.

    Threads that share a CPU device run side by side and share its compilations.
    """
    devices = jax.local_devices()
    if run_bytes > (memory := _memory(devices[0])):
        raise InputError(
            f"One run needs about {run_bytes / 2**30:.1f} GB and {memory / 2**30:.1f} GB can be "
            "used. Lower --counts, --window, or --set max_windows=N."
        )
    if not on_cpu():
        return devices
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    count = min(max(cores or 1, len(devices)), memory // run_bytes)
    return [devices[i % len(devices)] for i in range(count)]


def wave_size(run_bytes: int, runs: int, devices: list[Any]) -> int:
    """How many runs share a `vmap`: as many as fit, in waves of equal size for every worker."""
    sharing = len(devices) if on_cpu() else 1
    # Stacking holds each run's data twice.
    fits = max(1, min(LARGEST_WAVE, _memory(devices[0]) // (2 * run_bytes * sharing)))
    rounds = -(-runs // (fits * len(devices)))
    return -(-runs // (rounds * len(devices)))


def spread(
    work: Callable[[Wave, threading.Event], None], waves: Iterable[Wave], devices: list[Any]
) -> None:
    """Call `work(wave, stop)` for every wave, each on the first device that is free.

    An error or an interrupt sets `stop`, and is raised once the other workers have saved.
    """
    waiting: queue.SimpleQueue = queue.SimpleQueue()
    for wave in (*waves, *[None] * len(devices)):
        waiting.put(wave)
    stop = threading.Event()

    def serve(device: Any) -> None:
        with jax.default_device(device), suppress(Stopped):
            while not stop.is_set() and (wave := waiting.get()) is not None:
                work(wave, stop)

    with ThreadPoolExecutor(len(devices)) as pool:
        try:
            served = [pool.submit(serve, device) for device in devices]
            for finished in wait(served, return_when=FIRST_EXCEPTION).done:
                finished.result()
        finally:
            stop.set()


def _memory(device: Any) -> int:
    limit = (device.memory_stats() or {}).get("bytes_limit") or psutil.virtual_memory().available
    return int(USABLE_MEMORY * limit)
