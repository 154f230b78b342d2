"""Training and inference beside PyTorch, on the whole machine.

Both sides train the same layers with Adam on random signals, one seed on each core. jaxfd runs
through the code that `compare` uses: its time includes drawing the first weights and, for the 2D
CNN, interpolating each batch's SMOTE scalograms, where PyTorch only copies rows that exist. PyTorch
has one single-threaded process a core, fused Adam, an allocator that keeps its memory, and
`channels_last` layers, which are faster than `Conv1d` even for signals. The sides take turns for
three rounds, and each keeps its best. "First call" is a run of one step, with tracing and
compilation.

PyTorch holds a whole batch's activations, so it suffers more than jaxfd where other programs share
the processor's cache, and the lead can then double. Summing a batch's gradient in parts spares it
some of that for the 2D CNN, and only slows the 1D networks.

Inference is `Model.probabilities`, from raw windows in NumPy to NumPy. PyTorch's figure is the best
of eager and frozen TorchScript, one thread and all, and three batch sizes.
"""

import jax
import numpy as np

from benchmarks import torch_peers
from benchmarks.harness import Row, first_and_warm, main, seconds
from jaxfd import serving
from jaxfd.data.windows import Windows
from jaxfd.study.settings import make_setting
from jaxfd.training import devices
from jaxfd.training.fitting import Job, fit
from jaxfd.training.learners import Schedule
from jaxfd.training.pipeline import prepare

RATE, ROUNDS = 12_000, 3
COMPETITORS = "cnn1d", "cnn1d_g", "resnet1d", "shufflenet1d", "inception_v2"
OTHER_SET_UPS = {
    "mobilenet_se": {"PyTorch with `Conv1d`": {"name": "mobilenet_se_conv1d"}},
    "cnn2d": {"PyTorch, a batch in 10 parts": {"name": "cnn2d", "parts": 10}},
}


def training_set(setting, pipeline, counts):
    """Oversampled features of white noise, with `counts` real windows in the classes."""
    labels = np.repeat(np.arange(len(counts)), counts)
    rows = np.random.default_rng(0).standard_normal((len(labels), 1, setting.window), np.float32)
    windows = Windows(rows, labels, labels, setting.hop * np.arange(len(labels)))
    return jax.block_until_ready(prepare(0, pipeline, windows)[0])


def training(recipe, model, counts, seeds, steps):
    setting = make_setting({"recipe": recipe, "model": model})
    pipeline = setting.pipeline(RATE, len(counts))
    data, size = training_set(setting, pipeline, counts), setting.batch_size

    def train(seeds, steps):
        schedule = Schedule(steps, setting.learning_rate)
        waves = [[Job(seed, pipeline, data, schedule, checks=1)] for seed in range(seeds)]
        devices.spread(lambda wave, stop: fit(wave), waves, devices.workers(run_bytes=1))

    peers = {"PyTorch": {"name": model}} | OTHER_SET_UPS.get(model, {})

    def one_round():
        yield seconds(lambda: train(seeds, steps))
        for set_up in peers.values():
            yield torch_peers.training_seconds(**set_up, seeds=seeds, steps=steps, batch_size=size)

    first = seconds(lambda: train(1, 1))
    ours, *theirs = seeds * steps * size / np.min([list(one_round()) for _ in range(ROUNDS)], 0)
    task = f"train `{model}`, {seeds} seeds x {steps} steps of {size}"
    for peer, speed in zip(peers, theirs, strict=True):
        yield Row(task, "samples/s", ours, peer, speed, first)


def inference(count):
    model = serving.train("sim:seconds=1,specimens=1", recipe="kams", steps=1)
    windows = np.random.default_rng(0).standard_normal((count, 1, 1024), np.float32)
    first, ours = first_and_warm(lambda: model.probabilities(windows), max(5, 500 // count))
    task = f"`kams` inference, {count:,} window{'s' * (count > 1)}"
    return Row(task, "ms", 1e3 * ours, "PyTorch", 1e3 * torch_peers.inference_seconds(count), first)


def measure():
    scarce, cores = [250, 15, 12, 9, 7, 5], torch_peers.CORES
    return [
        *training("kams", "mobilenet_se", scarce, seeds=10, steps=200),
        *training("tffo", "cnn2d", [100] + [20] * 7, seeds=cores, steps=40),
        *(row for name in COMPETITORS for row in training("kams", name, scarce, cores, steps=200)),
        inference(1),
        inference(1024),
    ]


if __name__ == "__main__":
    main(measure)
