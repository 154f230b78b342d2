"""Checks of the options that the time-frequency features share."""

from numbers import Integral

from jaxfd.errors import InputError


def checked_band(low: float | None, high: float | None, rate: float) -> tuple[float, float]:
    """The band's ends in Hz, which default to 0 and half the rate."""
    low, high = 0 if low is None else low, rate / 2 if high is None else high
    if not 0 <= low < high <= rate / 2:
        raise InputError(
            f"The band must have 0 <= low < high <= {rate / 2:g} Hz (half the rate), "
            f"not low={low:g} and high={high:g}."
        )
    return low, high


def check_count(option: str, value: int) -> None:
    """Refuse anything but a whole number from 1 up."""
    if not isinstance(value, Integral) or value < 1:
        raise InputError(f"{option} must be a whole number from 1 up, not {value!r}.")
