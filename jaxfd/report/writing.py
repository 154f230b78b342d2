"""Turning a study's folder into its report."""

import os
from pathlib import Path

from jaxfd.files import replacing, write_text
from jaxfd.report import caveats, formats, tables, terminal
from jaxfd.report.answer import answer
from jaxfd.report.summary import summarize
from jaxfd.study.folder import Folder

_FOLDERS = "tables", "figures"
_LEDGER = "runs/report-files.txt"  # tells our stale files from those that the user added


def write_report(folder: str | os.PathLike, *, against: str | None = None) -> str:
    """Write report.html, tables/ and figures/ in a study's folder, finished or not.

    Args:
        folder: what `jaxfd compare`, `jaxfd run` or `run_study` wrote.
        against: the control for paired differences, as `study.controls.controls` reads it.

    Returns:
        The answer in plain words, a compact table and the page's path.
    """
    study = Folder(Path(folder))
    results = study.merge()
    tasks = summarize(results, against)
    from jaxfd.report import gallery, page  # slow, so not before a refusal

    found = answer(tasks)
    scope, warnings = caveats.scope(results, tasks), caveats.warnings(results, tasks)
    of_task = {task: tables.of_task(task, results.manifest) for task in tasks}
    of_study = tables.of_study(of_task)
    plates, notes = gallery.draw(tasks, study, results.manifest.data["labels"])
    html = page.render(
        results,
        tasks,
        plates,
        answer=found,
        scope=scope,
        warnings=warnings,
        notes=[*results.manifest.notes, *notes],
        task_tables=of_task,
        study_tables=of_study,
    )

    files = {f"figures/{plate.name}.pdf": plate.picture.pdf for plate in plates}
    caution = " ".join(caveats.leaks(results, tasks))
    for name, table in of_study.items():
        files[f"tables/{name}.csv"] = formats.as_csv(table).encode()
        files[f"tables/{name}.tex"] = formats.as_latex(table, name, caution).encode()
    with study.lock():
        _replace(study.path, files | {"report.html": html.encode()})
    return terminal.summary(found, scope + warnings, of_study, study.path / "report.html")


def _replace(folder: Path, files: dict[str, bytes]) -> None:
    """Write these files, and remove those that only an earlier report has."""
    ledger = folder / _LEDGER
    stale = set(ledger.read_text(errors="replace").split() if ledger.exists() else ()) - set(files)
    for path in (path for name in _FOLDERS for path in folder.glob(f"{name}/*")):
        if path.relative_to(folder).as_posix() in stale:
            path.unlink()
    write_text(ledger, "\n".join(files) + "\n")
    for name, content in files.items():
        with replacing(folder / name) as file:
            file.write(content)
