"""Whole commands, from the shell's point of view.

`compare` is timed cold (no compilation cache) with start-up, baselines and report, beside
PyTorch's bare training time for the same ten seeds; see `networks` for PyTorch's set-up. The long
studies use the `linear` recipe, so that they measure the runner and not a model. Memory is the
peak resident size of the process.
"""

import tempfile
from pathlib import Path

from benchmarks import torch_peers
from benchmarks.harness import Row, command, main

COMPARE = "compare sim --recipe kams --counts 500,15,12,9,7,5 --seeds 10 --steps 1000"
SHORT_RUNS = "compare sim --recipe linear --counts 100,9,8,7,6,5 --set baselines=none --seeds"
PAPER_SIZE = "compare sim:classes=8,healthy_seconds=27 --recipe tffo --counts 500" + ",50" * 7


def run(line, cache=None):
    with tempfile.TemporaryDirectory() as folder:
        return command(*line.split(), "--out", Path(folder) / "out", cache=cache or folder)


def measure():
    with tempfile.TemporaryDirectory() as cache:
        cold, again = run(COMPARE, cache), run(COMPARE, cache)
        helped = min(command("--help", cache=cache).seconds for _ in range(3))
    task = "`compare`, `kams`, 10 seeds x 1,000 steps of 32"
    bare = torch_peers.training_seconds("mobilenet_se", seeds=10, steps=1000, batch_size=32)
    rows = [
        Row(f"{task}, cold", "s", cold.seconds, "PyTorch, training alone", bare),
        Row(f"{task}, with cached compilations", "s", again.seconds),
        Row(f"{task}, memory", "MB", cold.megabytes),
        Row("`demo`, cold", "s", run("demo").seconds),
        Row("`--help`", "s", helped),
        Row(
            "`tffo` at the paper's size, a seed on each core, memory",
            "MB",
            run(f"{PAPER_SIZE} --seeds {2 * torch_peers.CORES} --steps 10").megabytes,
        ),
    ]
    for count in 100, 1000:
        study = run(f"{SHORT_RUNS} {count}")
        rows.append(Row(f"a study of {count:,} short runs", "s", study.seconds))
        rows.append(Row(f"a study of {count:,} short runs, memory", "MB", study.megabytes))
    return rows


if __name__ == "__main__":
    main(measure)
