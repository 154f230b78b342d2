"""What every benchmark shares: timing, the row it reports, and where rows are kept."""

import json
import os
import platform
import statistics
import subprocess
import sys
import time
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

RESULTS = Path(__file__).parent / "results"
# PyTorch's best set-up on a CPU keeps freed memory, so that no step faults its pages in again.
TORCH_ENVIRONMENT = {"MALLOC_TRIM_THRESHOLD_": "4000000000", "MALLOC_MMAP_MAX_": "0"}
HIGHER_IS_BETTER = ("%", "samples/s", "x real time")


@dataclass(frozen=True)
class Row:
    """One task, measured for jaxfd and for its best peer in the same run."""

    task: str
    unit: str  # "s", "ms", "µs", "MB", "%", "samples/s", ...
    jaxfd: float
    peer: str = ""
    peer_value: float | None = None
    first_call: float | None = None  # seconds, with compilation

    @property
    def lead(self):
        if self.peer_value is None:
            return ""
        if self.unit == "%":
            return f"{self.jaxfd - self.peer_value:+.1f} points"
        ratio = self.jaxfd / self.peer_value
        return f"{ratio if self.unit in HIGHER_IS_BETTER else 1 / ratio:.2f}x"


def seconds(call):
    """The wall time of one call, which must wait for its own result."""
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def first_and_warm(call, repeats=5):
    """The time of the first call, and the median time of `repeats` later ones."""
    return seconds(call), statistics.median(seconds(call) for _ in range(repeats))


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def command(*arguments, cache, stdin=None):
    """Run `jaxfd` in a new process, with its compilations kept in the folder `cache`."""
    line = [sys.executable, "-m", "jaxfd", *map(str, arguments)]
    environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(cache)}
    start = time.perf_counter()
    streams = {"stdin": stdin, "stdout": subprocess.PIPE}
    with subprocess.Popen(line, env=environment, text=True, **streams) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(line)} failed.")
    return Usage(time.perf_counter() - start, usage.ru_maxrss / 1024, output)


def real_data():
    """The folder of public recordings; see docs/data.md for its layout."""
    if "JAXFD_TEST_DATA" not in os.environ:
        sys.exit("This benchmark needs real recordings: set JAXFD_TEST_DATA to their folder.")
    return Path(os.environ["JAXFD_TEST_DATA"])


def table(rows):
    """The rows as a Markdown table."""

    def amount(value, unit):
        if value is None:
            return ""
        return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"

    lines = ["| task | jaxfd | first call | best peer | its figure | lead |", "|" + " --- |" * 6]
    for row in rows:
        cells = [row.task, amount(row.jaxfd, row.unit), amount(row.first_call, "s"), row.peer]
        lines.append(f"| {' | '.join([*cells, amount(row.peer_value, row.unit), row.lead])} |")
    return "\n".join(lines)


def main(measure):
    """Run a benchmark, print its table and keep its rows for docs/benchmarks.md."""
    rows = measure()
    print(table(rows))
    machine = f"{os.cpu_count()} {platform.machine()} cores, jax {version('jax')}"
    record = {"machine": machine, "rows": [asdict(row) for row in rows]}
    name = Path(measure.__code__.co_filename).stem
    (RESULTS / f"{name}.json").write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n")
