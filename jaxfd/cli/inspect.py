"""The `inspect` command."""

import json
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from jaxfd.cli.options import data_options

if TYPE_CHECKING:
    from jaxfd.data.inspection import Inspection


@click.command()
@data_options
@click.option("--json", "as_json", is_flag=True, help="Print every recording, as JSON.")
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="PNG",
    help="Draw each class's waveform, spectrum and envelope spectrum.",
)
@click.option(
    "--geometry",
    metavar="BALLS,BALL,PITCH[,ANGLE]",
    help="Mark a bearing's fault frequencies in the plot: the number of balls, the ball and pitch "
    "diameters, and the contact angle in degrees.",
)
@click.option("--rpm", type=float, help="The shaft speed, where the metadata has no rpm.")
def inspect(
    as_json: bool, plot: Path | None, geometry: str | None, rpm: float | None, **data: Any
) -> None:
    """Show what was read: classes, rates, lengths and problems."""
    from jaxfd.data import bearings, inspection

    if (geometry or rpm is not None) and not plot:
        raise click.UsageError("--geometry and --rpm mark the plot: add --plot FILE.png.")
    bearing = bearings.parse_geometry(geometry) if geometry else None
    found = inspection.inspect(**data)
    if plot:
        from jaxfd.report.signals import plot_signals

        plot_signals(found.dataset, plot, geometry=bearing, rpm=rpm)
    if as_json:
        click.echo(json.dumps(found.as_dict(), indent=1))
        for problem in found.problems:
            click.echo(problem, err=True)
    else:
        click.echo(_describe(found))


def _describe(found: "Inspection") -> str:
    from jaxfd.data.splits import LEVELS

    rows = [("class", "recordings", "seconds", "rate (Hz)", "rms")]
    for one in found.classes:
        rates = ", ".join(f"{rate:g}" for rate in one["rates"][:4])
        numbers = f"{one['recordings']:,}", f"{one['seconds']:,.2f}", rates, f"{one['rms']:.4g}"
        rows.append((one["label"] or "(no label)", *numbers))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    ]
    lengths = sorted(recording["samples"] for recording in found.recordings)
    facts = {
        "Channels": ", ".join(found.dataset.channels),
        "Lengths": " to ".join(dict.fromkeys(f"{n:,}" for n in (lengths[0], lengths[-1])))
        + " samples",
    }
    if columns := sorted({name for one in found.recordings for name in one["metadata"]}):
        facts["Metadata"] = ", ".join(columns)
    if found.split:
        facts["Healthy"] = found.dataset.labels[0]
        facts["Imbalance"] = f"{found.imbalance:,.1f} to 1"
        facts["Split"] = f"{found.split}, which tests on {LEVELS[found.split]}"
    lines += ["", *(f"{name + ':':<11}{value}" for name, value in facts.items()), ""]
    lines.append("Problems:" if found.problems else "No problems found.")
    wrapper = textwrap.TextWrapper(100, "- ", "  ", break_long_words=False, break_on_hyphens=False)
    return "\n".join([*lines, *map(wrapper.fill, found.problems)])
