"""Turning a study's folder into its report."""

from pathlib import Path

from jaxfd.files import write_text
from jaxfd.report import caveats, formats, tables, terminal
from jaxfd.report.answer import answer
from jaxfd.report.summary import summarize
from jaxfd.study.folder import Folder


def write_report(folder: str | Path, *, against: str | None = None) -> str:
    """Write report.html, tables/ and figures/ in a study's folder, finished or not."""
    study = Folder(Path(folder))
    results = study.merge()
    tasks = summarize(results, against)
    joined = tables.of_study(tasks, [tables.of_task(task, results.manifest) for task in tasks])
    notes = [*caveats.scope(tasks), *caveats.warnings(results, tasks)]
    with study.lock():
        for name, table in joined.items():
            write_text(study.path / "tables" / f"{name}.csv", formats.as_csv(table))
            write_text(study.path / "tables" / f"{name}.tex", formats.as_latex(table, name))
    return terminal.summary(answer(tasks), notes, joined, study.path / "report.html")


def preload() -> None:
    """Do the slow imports now."""
