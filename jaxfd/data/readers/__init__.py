"""One reader per format: `reader(path) -> Contents`. Each imports its library when called."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from jaxfd.data.readers.arrays import read_hdf5, read_npy, read_npz
from jaxfd.data.readers.audio import read_audio
from jaxfd.data.readers.contents import Contents
from jaxfd.data.readers.instruments import read_tdms, read_uff
from jaxfd.data.readers.matlab import read_matlab
from jaxfd.data.readers.tables import read_parquet, read_xlsx
from jaxfd.data.readers.text import read_text
from jaxfd.errors import InputError

READERS: dict[str, Callable[[Path], Contents]] = {
    ".mat": read_matlab,
    ".wav": read_audio,
    ".flac": read_audio,
    ".npy": read_npy,
    ".npz": read_npz,
    ".h5": read_hdf5,
    ".hdf5": read_hdf5,
    ".parquet": read_parquet,
    ".xlsx": read_xlsx,
    ".tdms": read_tdms,
    **dict.fromkeys([".uff", ".unv", ".uff58"], read_uff),
    # Loggers often give text the name .xls, so that it opens in a spreadsheet.
    **dict.fromkeys([".csv", ".tsv", ".txt", ".dat", ".asc", ".lvm", ".xls"], read_text),
}


def read_file(path: Path) -> Contents:
    """Read a file in the format that its name gives."""
    if path.suffix.lower() not in READERS:
        raise InputError(f"its name gives no known format. Use one of: {' '.join(READERS)}")
    return READERS[path.suffix.lower()](path.absolute())


@contextmanager
def naming(name: str | Path) -> Iterator[None]:
    """Start the message of any mistake with the name of the recording."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error.__cause__


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a file into one message that names it."""
    with naming(path):
        if not path.is_file():
            raise InputError("there is no such file. Check the path.")
        if path.stat().st_size == 0:
            raise InputError("the file is empty. Export it again, or remove it.")
        try:
            yield
        except InputError:
            raise
        except MemoryError:
            raise InputError("is too large for the free memory. Split it.") from None
        except PermissionError:
            raise InputError("may not be read. Check its permissions.") from None
        except Exception as error:  # each library has its own ways to fail on a damaged file
            reason = " ".join(str(error).split())[:160] or type(error).__name__
            raise InputError(
                f"cannot be read as {path.suffix} ({reason}). It may be cut short, damaged or "
                "wrongly named: export it again, or remove it."
            ) from error
