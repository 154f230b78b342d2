"""Limits on size. Each is checked against what a file declares, before memory is allocated."""

from pathlib import Path

from jaxfd.errors import InputError

MAX_VALUES = 500_000_000  # in a file that has to be parsed whole
MAX_STREAMED_VALUES = 20_000_000_000  # in a file that is read a stretch at a time
MAX_TEXT_BYTES = 8_000_000_000
MAX_CHANNELS = 64
MAX_COLUMNS = 1024
MAX_RECORDINGS = 1_000_000
MAX_RATE = 100e6
# Measured signals compress a few times at best, so a file far past this holds none.
MAX_VALUES_PER_BYTE = 50
SMALL = 2**24  # values that are cheap to hold at once


def check_declared(path: Path, values: int, *, streamed: bool = False) -> None:
    """Refuse a file that declares more values than the limit, or than it can hold."""
    limit = MAX_STREAMED_VALUES if streamed else MAX_VALUES
    if values > limit:
        raise InputError(
            f"declares {values:,} values, over the limit of {limit:,} for one such file. "
            "Split it into shorter recordings."
        )
    size = path.stat().st_size
    if values > max(SMALL, MAX_VALUES_PER_BYTE * size):
        raise InputError(
            f"declares {values:,} values in {size:,} bytes, over the limit of "
            f"{MAX_VALUES_PER_BYTE} a byte, so it is damaged or holds no signal. Export it again."
        )


def checked_rate(rate: float | str, origin: str) -> float:
    """`rate` as a number of samples a second; `origin` says who gave it."""
    try:
        if 0 < float(rate) <= MAX_RATE:
            return float(rate)
    except ValueError:
        pass
    raise InputError(
        f"{origin} is {rate}. Give a sampling rate in Hz, above 0 and up to {MAX_RATE:,.0f}."
    )
