"""The command line: it parses, calls and prints. Commands import their work when they run."""

import gc
import logging
import signal
import sys
from typing import Any

import click

from jaxfd.cli import inspect, serving, studies
from jaxfd.errors import InputError


@click.group(
    commands=[
        studies.demo,
        inspect.inspect,
        studies.compare,
        studies.run,
        studies.studies,
        studies.report,
        serving.train,
        serving.predict,
        serving.monitor,
        serving.export,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="jaxfd")
def jaxfd() -> None:
    """Diagnose rotating machinery from vibration when fault examples are rare."""


def main() -> None:
    """Results go to standard output and all else to standard error. A mistake exits with 2."""
    log = logging.getLogger("jaxfd")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    for interruption in signal.SIGINT, signal.SIGTERM:
        signal.signal(interruption, _leave)
    gc.set_threshold(50_000)  # imports and tracing make many objects, and little garbage
    try:
        jaxfd()
    except (InputError, OSError) as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        gc.freeze()  # or leaving would first collect them all


def _leave(number: int, frame: Any) -> None:
    """Unwind, so that running work saves itself. A second signal ends the process at once."""
    signal.signal(number, signal.SIG_DFL)
    sys.exit(128 + number)
