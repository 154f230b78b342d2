"""PyTorch in its best set-up on a CPU.

That is one single-threaded process on each core with a seed each, fused Adam, `channels_last`, and
an allocator that keeps its memory. Only the worker processes import PyTorch. It is a peer and not
a dependency: `uv pip install torch`.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.harness import TORCH_ENVIRONMENT, first_and_warm

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
ROWS = 256  # the training set, which is in memory before the clock starts


def training_seconds(name, *, seeds, steps, batch_size, parts=1):
    """The wall time to train `seeds` networks on the whole machine, after imports and a warm-up."""
    count = min(CORES, seeds)
    shares = [len(range(worker, seeds, count)) for worker in range(count)]
    return max(_in_workers([["train", name, runs, steps, batch_size, parts] for runs in shares]))


def inference_seconds(count):
    """The time from `count` raw windows to the logits of KAMS, in the fastest of a few ways."""
    return _in_workers([["infer", count]])[0]


def network(name):
    """A fresh network, the shape of its input, and its number of classes."""
    import torch

    from benchmarks import torch_networks

    shape, classes = ((1, 98, 2400), 8) if name == "cnn2d" else ((1, 1, 1024), 6)
    model = getattr(torch_networks, name)(classes).to(memory_format=torch.channels_last)
    return model, shape, classes


def train(name, rows, labels, steps, batch_size, parts=1):
    """Train a fresh network on the device that holds `rows`, taking each batch in `parts`."""
    import torch

    model = network(name)[0].to(rows.device)
    optimiser = torch.optim.Adam(model.parameters(), fused=True)
    for batch in torch.randint(len(rows), (steps, batch_size), device=rows.device):
        optimiser.zero_grad()
        for part in batch.chunk(parts):
            logits = model(rows[part].to(memory_format=torch.channels_last))
            torch.nn.functional.cross_entropy(logits, labels[part]).backward()
        optimiser.step()


def _in_workers(calls):
    """Each worker prints a line when it is ready, starts when its input closes, prints its time."""
    options = {"env": os.environ | TORCH_ENVIRONMENT, "cwd": Path(__file__).parents[1]}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [sys.executable, "-m", "benchmarks.torch_peers"]
    workers = [subprocess.Popen([*command, json.dumps(call)], **options, **pipes) for call in calls]
    if not all(worker.stdout.readline() for worker in workers):
        sys.exit("PyTorch did not start. Install it with: uv pip install torch")
    for worker in workers:
        worker.stdin.close()
    times = [float(worker.stdout.read()) for worker in workers]
    for worker in workers:
        worker.wait()
    return times


def _wait_for_the_others():
    print(flush=True)
    sys.stdin.read()


def _train(name, runs, steps, batch_size, parts):
    import torch

    torch.set_num_threads(1)
    _, shape, classes = network(name)
    rows, labels = torch.randn(ROWS, *shape), torch.randint(classes, (ROWS,))
    train(name, rows, labels, 2, batch_size, parts)
    _wait_for_the_others()
    start = time.perf_counter()
    for _ in range(runs):
        train(name, rows, labels, steps, batch_size, parts)
    return time.perf_counter() - start


def _infer(count):
    import torch

    class Kams(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = network("mobilenet_se")[0]

        def forward(self, x):
            spectra = torch.fft.fft(x - x.mean(-1, keepdim=True)).abs()
            return self.model(torch.nn.functional.layer_norm(spectra, [1024])[:, None])

    def timed(model, parts, threads):
        torch.set_num_threads(threads)
        repeats = max(5, 500 // count)
        return first_and_warm(lambda: [model(part).numpy() for part in parts], repeats)[1]

    _wait_for_the_others()
    eager, times = Kams().eval(), []
    with torch.no_grad():
        for size in {min(size, count) for size in (8, 32, 128)}:
            parts = torch.randn(count, 1, 1024).split(size)
            frozen = torch.jit.freeze(torch.jit.trace(eager, parts[0]))
            times += [timed(model, parts, n) for model in (eager, frozen) for n in {1, CORES}]
    return min(times)


if __name__ == "__main__":
    kind, *arguments = json.loads(sys.argv[1])
    print({"train": _train, "infer": _infer}[kind](*arguments))
