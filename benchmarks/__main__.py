"""Run benchmarks, each in a process of its own, and write docs/benchmarks.md from their rows.

python -m benchmarks            all of them
python -m benchmarks wavelets   those named; the others keep their last rows
python -m benchmarks --page     none
"""

import ast
import json
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import RESULTS, Row, table

NAMES = "command", "networks", "wavelets", "samplers", "scarce", "unfamiliar", "serving", "loading"
HERE = Path(__file__).parent
INTRODUCTION = """\
# Benchmarks

`python -m benchmarks` measures everything here and writes this page. Each peer ran in its best
set-up, in the same run as jaxfd, on {machines}. The cores are those of a shared
virtual machine, where a lead can halve or double between runs. Nothing has been measured on a GPU;
[Scaling](scaling.md#checking-a-gpu) has the command for that.

```sh
uv sync
uv pip install -r benchmarks/requirements.txt
JAXFD_TEST_DATA=FOLDER uv run --no-sync python -m benchmarks
```

[Data](data.md) gives the layout of `FOLDER`. "Lead" is how many times better jaxfd's figure is than
the peer's. "First call" includes tracing and compilation.
"""


def page():
    records = {name: json.loads((RESULTS / f"{name}.json").read_text()) for name in NAMES}
    machines = " and ".join(sorted({record["machine"] for record in records.values()}))
    rows = []
    for name, record in records.items():
        rows += [Row(f"**[{name}](#{name})**", "", None), *(Row(**row) for row in record["rows"])]
    methods = [
        f"## {name}\n\n{ast.get_docstring(ast.parse((HERE / f'{name}.py').read_text()))}\n"
        for name in NAMES
    ]
    return "\n".join([INTRODUCTION.format(machines=machines), table(rows) + "\n", *methods])


if __name__ == "__main__":
    for name in [] if "--page" in sys.argv else sys.argv[1:] or NAMES:
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
    (HERE.parent / "docs" / "benchmarks.md").write_text(page())
