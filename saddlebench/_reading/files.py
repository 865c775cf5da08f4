"""Opening users' files, and the limits on their size."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._base.errors import InputError

MAX_BYTES = 1_000_000_000
MAX_CELLS = 100_000_000
MAX_FEATURES = 2_000
MAX_STRATEGIES = 1_000

_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before whatever goes wrong with it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: cannot be read ({getattr(error, 'strerror', None) or error}).") from None


def read_bytes(path: Path) -> bytes:
    """The file's content, decompressed."""
    require_bytes(path.stat().st_size)
    content = path.read_bytes()
    for signature, opener in _DECOMPRESSORS.items():
        if content.startswith(signature):
            with opener(io.BytesIO(content)) as stream:
                content = stream.read(MAX_BYTES + 1)
            require_bytes(len(content))
            break
    if not content.strip():
        raise InputError("the file is empty.")
    return content


def decode(content: bytes) -> str:
    """The text, with every kind of line break as a newline."""
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, 'CSV UTF-8').") from None


def zip_members(content: bytes) -> list[str]:
    """The names inside an xlsx or npz file; none for any other file."""
    if not content.startswith(b"PK\x03\x04"):
        return []
    members = zipfile.ZipFile(io.BytesIO(content)).infolist()
    require_bytes(sum(member.file_size for member in members))
    return [member.filename for member in members]


def numpy_arrays(content: bytes) -> dict[str, Array] | None:
    """The arrays of an npy or npz file, or None for any other file."""
    if not (content.startswith(b"\x93NUMPY") or any(name.endswith(".npy") for name in zip_members(content))):
        return None
    try:
        loaded = np.load(io.BytesIO(content), allow_pickle=False)
        return {"array": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except (ValueError, MemoryError) as error:
        raise InputError(f"this NumPy file is damaged or holds Python objects ({error}).") from None


def finite_numbers(array: Array, name: str) -> Array:
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} holds values of type {array.dtype}, not real numbers.")
    if not np.isfinite(array).all():
        place = tuple(map(int, np.argwhere(~np.isfinite(array))[0]))
        raise InputError(f"{name} holds {array[place]} at index {place}. NaN and infinity are not allowed.")
    return array.astype(np.float64)


def require_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"the file is over the limit of {MAX_BYTES:,} bytes, unpacked. Use a subset.")


def require_cells(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(f"{rows:,} × {columns:,} cells are over the limit of {MAX_CELLS:,}. Use a subset.")


def require_features(count: int) -> None:
    if count > MAX_FEATURES:
        raise InputError(f"{count:,} features are over the limit of {MAX_FEATURES:,} features.")


def require_strategies(*counts: int) -> None:
    if max(counts) > MAX_STRATEGIES:
        raise InputError(f"{max(counts):,} strategies are over the limit of {MAX_STRATEGIES:,} a player.")
