"""A study's folder. Every file is replaced whole, and none holds an absolute path it depends on.

study.json                     the manifest
results.csv, baselines.csv, timings.csv
runs/ID/SEED.json              a finished run
runs/ID/exhibits.npz           pictures' data, from seed 0
runs/ID/SEED.checkpoints/      an unfinished run
"""

import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from jaxfd.errors import InputError
from jaxfd.files import csv_text, replacing, write_text
from jaxfd.study.results import Entry, Manifest, Results, RunResult

FORMAT = 1


@dataclass(frozen=True)
class Folder:
    path: Path

    def lock(self, entry: Entry | None = None, seed: int = 0) -> FileLock:
        """The lock of one run, or of the shared files. The system frees it if its holder dies."""
        name = f"{entry.id}-{seed}" if entry else "study"
        return FileLock(self.path / "runs" / ".locks" / name, thread_local=False)

    def exists(self) -> bool:
        return (self.path / "study.json").is_file()

    def check_usable(self) -> None:
        """Refuse a folder that holds something else, which a study's files could overwrite."""
        ours = "results.csv", "baselines.csv", "timings.csv", "report.html", "tables", "figures"
        taken = [name for name in ours if (self.path / name).exists()]
        if self.path.is_file() or (
            taken and not (self.path / "runs" / ".locks").is_dir() and not self.exists()
        ):
            raise InputError(
                f"--out {self.path} holds files that are not a study's. Choose another."
            )

    def manifest(self) -> Manifest:
        file = self.path / "study.json"
        if not self.exists():
            raise InputError(f"{self.path} is not a study's folder: it has no study.json.")
        try:
            record = json.loads(file.read_bytes())
            if (version := record.pop("format")) == FORMAT:
                return Manifest(**record | {"entries": [Entry(**e) for e in record["entries"]]})
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{file} is damaged. Delete it and run the study again.") from error
        raise InputError(f"{file} has format {version}; this jaxfd reads {FORMAT}. Upgrade jaxfd.")

    def save_manifest(self, manifest: Manifest) -> None:
        record = {"format": FORMAT} | asdict(manifest)
        write_text(self.path / "study.json", json.dumps(record, indent=1) + "\n")

    def result(self, entry: Entry, seed: int) -> RunResult | None:
        """A finished run. One whose file is damaged counts as not done, and so is done again."""
        try:
            return RunResult(**json.loads(self._run(entry, f"{seed}.json").read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def save_result(self, entry: Entry, result: RunResult) -> None:
        write_text(self._run(entry, f"{result.seed}.json"), json.dumps(asdict(result)))

    def exhibits(self, entry: Entry) -> dict[str, np.ndarray]:
        """The arrays that `study.exhibits` describes, or none."""
        try:
            with np.load(self._run(entry, "exhibits.npz")) as arrays:
                return dict(arrays)
        except (FileNotFoundError, ValueError, EOFError, zipfile.BadZipFile):
            return {}

    def save_exhibits(self, entry: Entry, arrays: dict[str, Any]) -> None:
        with replacing(self._run(entry, "exhibits.npz")) as file:
            np.savez(file, **arrays)

    def checkpoints(self, entry: Entry, seed: int) -> Path:
        return self._run(entry, f"{seed}.checkpoints")

    def results(self) -> Results:
        """Everything that is finished so far, from any process."""
        manifest = self.manifest()
        runs = {
            entry.id: [run for seed in range(manifest.seeds) if (run := self.result(entry, seed))]
            for entry in manifest.entries
        }
        return Results(manifest, runs)

    def merge(self) -> Results:
        """Gather the finished runs into the CSV files."""
        self.manifest()  # before the lock leaves a trace in a folder that is no study's
        with self.lock():
            results = self.results()
            tables = {
                "results": results.rows(),
                "baselines": results.rows(baselines=True),
                "timings": results.timings(),
            }
            for name, rows in tables.items():
                lines = [list(rows[0]), *(row.values() for row in rows)] if rows else []
                write_text(self.path / f"{name}.csv", csv_text(lines))
        return results

    def _run(self, entry: Entry, name: str) -> Path:
        if not entry.id.isalnum():
            raise InputError(f"{self.path / 'study.json'} is damaged: {entry.id!r} is no run's id.")
        return self.path / "runs" / entry.id / name
