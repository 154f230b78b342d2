"""WAV and FLAC, read a stretch at a time. Integer samples are scaled to [-1, 1)."""

import re
from pathlib import Path

import numpy as np

from jaxfd.data.limits import check_declared
from jaxfd.data.readers.contents import Column, Contents, Lazy
from jaxfd.errors import InputError

_FORMATS = ("WAV", "WAVEX", "RF64", "W64", "FLAC")
_UNKNOWN_LENGTHS = (0x7FFFFFFF, 0xFFFFFFFF)  # what a logger that writes to a pipe declares


def read_audio(path: Path) -> Contents:
    import soundfile

    with soundfile.SoundFile(path) as file:
        length, width, rate, log = file.frames, file.channels, file.samplerate, file.extra_info
        if file.format not in _FORMATS:  # libsndfile would even play a MATLAB file
            raise InputError(
                f"is wrongly named: its format is {file.format}. Rename or convert it."
            )
    # libsndfile reads what there is of a truncated file, and only says so in its log.
    cut = re.search(r"^\s*(?:data|Riff size)\s*: (\d+) \(should be (\d+)\)", log, re.M)
    if cut and int(cut[1]) > int(cut[2]) and int(cut[1]) not in _UNKNOWN_LENGTHS:
        raise InputError(
            f"is cut short: it declares {int(cut[1]):,} bytes of samples and holds "
            f"{int(cut[2]):,}. Copy it again, or remove it."
        )
    check_declared(path, length * width, streamed=True)

    def frames(start: int, stop: int) -> np.ndarray:
        # A handle per read costs microseconds, and threads and 10,000 files need no care.
        with soundfile.SoundFile(path) as file:
            file.seek(start)
            samples = file.read(stop - start, dtype="float32", always_2d=True).T
        if samples.shape[1] < stop - start:
            raise InputError("is cut short. Copy it again, or remove it.")
        return samples

    if path.suffix.lower() == ".flac" and length:
        frames(length - 1, length)  # a truncated FLAC looks whole until its end is read

    def column(index: int) -> Column:
        return Column("", Lazy(length, lambda start, stop: frames(start, stop)[index]), rate)

    return Contents([column(index) for index in range(width)], only_signals=True, frames=frames)
