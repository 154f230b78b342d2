"""The commands that run studies and report on them."""

import logging
import re
from pathlib import Path
from typing import Any

import click

from jaxfd.cli import process
from jaxfd.cli.options import data_options, given, reading_options, setting_options

log = logging.getLogger(__name__)

DEMO = {
    "title": "Five rare bearing faults on a simulated rig",
    "data": "sim",
    "cases": [
        {"recipe": "kams", "sampler": ["none", "smote", "kde_adasyn"], "steps": 600},
        {"recipe": "default"},
    ],
    "counts": "500,15,12,9,7,5",
    "seeds": 5,
}


def _shard(context: Any, option: Any, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d+)/([1-9]\d*)", text)
    if not match or int(match[1]) > int(match[2]):
        raise click.BadParameter("write I/N, with I from 0 to N-1 or from 1 to N")
    return int(match[1]) % int(match[2]), int(match[2])


def _study_options(command: Any) -> Any:
    for option in (
        click.option("--shard", metavar="I/N", callback=_shard, help="Do one Nth of the runs."),
        click.option("--against", metavar="NAME", help="The control for paired differences."),
        click.option("--score-on", metavar="BLOCK", help="test, or validation while you tune."),
        click.option("--seeds", type=int, metavar="N", help="Run seeds 0 to N-1. Default: 10."),
        setting_options,
        click.option("--out", required=True, type=Path, metavar="DIR", help="The study's folder."),
    ):
        command = option(command)
    return command


@click.command()
@click.option("--out", default="jaxfd-demo", type=Path, metavar="DIR", show_default=True)
def demo(out: Path) -> None:
    """Run a small comparison on the simulated rig."""
    _run(DEMO, out, None)


@click.command()
@data_options
@_study_options
def compare(out: Path, shard: tuple[int, int] | None, **options: Any) -> None:
    """Compare settings over many seeds, with intervals.

    DATA is a folder, a manifest CSV or a named source such as sim or cwru:FOLDER. A comma list,
    as in --sampler none,smote, makes an axis of the grid. The same command again resumes.
    """
    _run(given(options), out, shard)


@click.command()
@click.argument("study")
@click.argument("data", required=False)
@click.option("--quick", is_flag=True, help="Run the study at a size that takes minutes.")
@reading_options
@_study_options
def run(study: str, quick: bool, out: Path, shard: tuple[int, int] | None, **options: Any) -> None:
    """Run a study from a config file, or a paper's by name.

    STUDY is a Python file with get_config(), or a name that `jaxfd studies` lists. DATA and the
    options override the config. The same command again resumes.
    """
    from jaxfd.study import config

    loaded = config.load_config(study)
    _run(config.override(config.quick(loaded) if quick else loaded, given(options)), out, shard)


@click.command()
def studies() -> None:
    """List the papers' studies that `run` knows by name."""
    from jaxfd.study import config

    for name in config.studies():
        click.echo(f"{name:<24}{config.load_config(name)['title']}")


@click.command()
@click.argument("folder", metavar="DIR", type=Path)
@click.option("--against", metavar="NAME", help="The control for paired differences.")
def report(folder: Path, against: str | None) -> None:
    """Redraw a study's tables and report, finished or not."""
    from jaxfd.report import write_report

    click.echo(write_report(folder, against=against))


def _run(config: dict[str, Any], out: Path, shard: tuple[int, int] | None) -> None:
    shard = shard or process.join_cluster()
    process.cache_compilations()
    from jaxfd.report import write_report
    from jaxfd.study import run_study

    results = run_study(config, out, shard=shard, progress=True)
    if waiting := results.missing_shards():
        shards = ", ".join(f"{i}/{shard[1]}" for i in waiting)
        log.info(
            "This shard is done. The last to finish draws the report; still to come: %s.", shards
        )
    else:
        click.echo(write_report(out))
