"""The commands that make one model and put it to work."""

import json
import logging
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from jaxfd.cli import process
from jaxfd.cli.options import data_options, given, setting_options
from jaxfd.errors import InputError
from jaxfd.files import csv_text

log = logging.getLogger(__name__)

_COLUMNS = "file", "timestamp", "label", "confidence", "unfamiliar", "status", "level"

_model = click.argument("model_file", metavar="MODEL", type=Path)
_force = click.option("--force", is_flag=True, help="Replace the file if it exists.")
_hop = click.option(
    "--hop", type=int, metavar="N", help="Samples from a window to the next. Default: a window."
)


@click.command()
@data_options
@click.option("--out", required=True, type=Path, metavar="MODEL", help="The file to write.")
@_force
@setting_options
@click.option("--seed", type=int, metavar="N", help="Draws the split and the samples. Default: 0.")
def train(out: Path, force: bool, **options: Any) -> None:
    """Train one model to keep, and estimate how good it is.

    DATA is a folder, a manifest CSV or a named source such as sim or cwru:FOLDER. With no options,
    it uses the default recipe, every channel, and a window that suits the data.
    """
    process.cache_compilations()
    from jaxfd import serving
    from jaxfd.serving.storage import check_free

    check_free(out, force)
    model = serving.train(progress=True, **given(options))
    serving.save_model(model, out, force=force)
    click.echo(
        f"Saved {out}: recipe {model.setting['recipe']}, windows of {model.window} samples at "
        f"{model.rate:g} Hz, channels {', '.join(model.channels)}.\n"
        f"Classes: {', '.join(model.labels)}.\n{model.estimate}"
    )


@click.command()
@_model
@click.argument("paths", metavar="FILE_OR_FOLDER...", nargs=-1, required=True, type=Path)
@_hop
@click.option("--json", "as_json", is_flag=True, help="Print each file's verdict and its windows.")
@click.option("--csv", "as_csv", is_flag=True, help="Print a row for each file.")
@click.option("--plot", type=Path, metavar="PNG", help="Draw the trend over the files' dates.")
@click.option("--rate", type=float, metavar="HZ", help="The sampling rate, where files lack it.")
@click.option("--channel", metavar="NAMES", help="The files' channels, in the model's order.")
def predict(
    model_file: Path,
    paths: tuple[Path, ...],
    as_json: bool,
    as_csv: bool,
    plot: Path | None,
    channel: str | None,
    **options: Any,
) -> None:
    """Diagnose recordings: files, folders of them, or manifests.

    A file that cannot be read is reported and passed over, and the command then exits with 2.
    """
    if as_json and as_csv:
        raise InputError("Give --json or --csv, not both.")
    process.rest_between_windows()
    process.cache_compilations()
    from jaxfd import serving
    from jaxfd.serving.scanning import checked_hop

    if plot:
        from jaxfd.report import trend

        trend.check_plot_name(plot)
    entries = serving.list_files(paths)
    model = serving.load_model(model_file)
    checked_hop(model, options["hop"])
    verdicts: list[serving.Verdict] = []
    for entry in entries:
        with _window_spool(as_json) as (spool, keep):
            try:
                verdict = serving.predict(
                    model, entry, channel=_names(channel), on_windows=keep, **options
                )
            except InputError as error:
                click.echo(f"Error: {error}", err=True)
                continue
            if as_json:
                _print_json(verdict, spool, is_first=not verdicts)
            else:
                (_print_csv if as_csv else _print_text)(verdict, is_first=not verdicts)
        verdicts.append(verdict)
    if as_json and verdicts:
        click.echo("]")
    if plot and verdicts:
        trend.plot_trend(verdicts, plot)
    if len(verdicts) < len(entries):
        sys.exit(2)


@click.command()
@_model
@click.option("--dtype", metavar="TYPE", help="float32, float64, int16 or int32. Default: text.")
@click.option("--rate", type=float, metavar="HZ", help="The stream's rate. Default: the model's.")
@click.option(
    "--channels", metavar="N|NAMES", help="How many the stream has, or their names in order."
)
@click.option("--scale", default=1.0, metavar="X", help="Multiply the samples, to match units.")
@_hop
@click.option("--agree", default=8, metavar="N", help="Windows that an alarm heeds. Default: 8.")
def monitor(
    model_file: Path, dtype: str | None, channels: str | None, scale: float, **options: Any
) -> None:
    """Watch standard input, and print a JSON line for each window.

    The samples are raw and interleaved with --dtype, and otherwise text, a line each.
    """
    if not 0 < abs(scale) < 1e30:
        raise InputError(f"--scale is {scale}; give a finite number other than 0.")
    process.rest_between_windows()
    process.cache_compilations()
    from jaxfd import serving
    from jaxfd.serving.alarms import monitor_in_batches

    model = serving.load_model(model_file)
    stream: Any = sys.stdin.buffer
    columns = int(channels) if channels and channels.isdecimal() else _names(channels)
    if dtype:
        chunks = serving.raw_samples(model, stream, dtype, columns)
    else:
        chunks = serving.text_samples(model, stream, columns)
    if options["rate"] is None:
        log.info("Taking the stream to be at the model's %g Hz; --rate says otherwise.", model.rate)
    for records in monitor_in_batches(model, (chunk * scale for chunk in chunks), **options):
        click.echo("\n".join(map(json.dumps, records)))


@click.command()
@_model
@click.argument("out", type=Path)
@click.option("--batched", is_flag=True, help="Take any number of windows, and not one.")
@_force
def export(model_file: Path, out: Path, batched: bool, force: bool) -> None:
    """Write a model as StableHLO: a raw window in, probabilities out.

    jax.export.deserialize reads OUT, and OUT.json names its labels, rate and channels.
    """
    process.cache_compilations()
    from jaxfd import serving

    if out.exists() and model_file.exists() and out.samefile(model_file):
        raise InputError(f"{out} is the model itself. Give the export another name.")
    notes = serving.export(serving.load_model(model_file), out, batched=batched, force=force)
    click.echo(f"Saved {out} and {notes}.")


def _names(text: str | None) -> list[str] | None:
    return [name.strip() for name in text.split(",")] if text else None


@contextmanager
def _window_spool(is_wanted: bool) -> Iterator[tuple[Any, Any]]:
    """A file's windows wait, on disk if they are many, for the verdict that is printed first."""
    with tempfile.SpooledTemporaryFile(2**22, "w+") as spool:

        def keep(records: list[dict]) -> None:
            if is_wanted:
                spool.write(",\n" * bool(spool.tell()) + ",\n".join(map(json.dumps, records)))

        yield spool, keep


def _print_json(verdict: Any, spool: Any, is_first: bool) -> None:
    sys.stdout.write(
        ("[" if is_first else ",") + json.dumps(vars(verdict)).removesuffix("]}") + "\n"
    )
    spool.seek(0)
    shutil.copyfileobj(spool, sys.stdout)
    click.echo("]}")


def _print_csv(verdict: Any, is_first: bool) -> None:
    header = [*_COLUMNS, *(f"p_{label}" for label in verdict.probabilities)]
    row = [*(getattr(verdict, column) for column in _COLUMNS), *verdict.probabilities.values()]
    click.echo(csv_text([header, row] if is_first else [row]), nl=False)


def _print_text(verdict: Any, is_first: bool) -> None:
    sure = f"{verdict.label} ({verdict.confidence:.0%})"
    finding = {
        "healthy": f"healthy: {sure}",
        "quiet": f"QUIET, though it resembles {sure}",
        "loud": f"LOUD, though it resembles {sure}",
        "fault": f"FAULT: {sure}",
        "unfamiliar": f"UNFAMILIAR: unlike any trained class, and nearest to {verdict.label}",
        "stopped": "stopped: far quieter than any trained class, and unlike them",
        "no_signal": "NO SIGNAL: a channel is flat or has missing values",
    }[verdict.status]
    others = [f"{v:.0%} {k}" for k, v in verdict.shares.items() if k != verdict.status]
    in_part = f"; in part {', '.join(others)}" if others else ""
    click.echo(f"{verdict.file}: {finding}; level {verdict.level:.3g} x healthy{in_part}")
