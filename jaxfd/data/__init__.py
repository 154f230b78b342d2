"""Recordings: reading them, checking them, and splitting them without leaks."""

from jaxfd.data.folders import find_recordings
from jaxfd.data.inspection import inspect
from jaxfd.data.loading import from_windows, load, simulate
from jaxfd.data.opening import open_recording
from jaxfd.data.recording import Dataset, Recording
from jaxfd.data.resampling import resample

__all__ = [
    "Dataset",
    "Recording",
    "find_recordings",
    "from_windows",
    "inspect",
    "load",
    "open_recording",
    "resample",
    "simulate",
]
