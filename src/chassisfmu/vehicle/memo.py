"""Do work on a file once, for as long as it stays the same: a sweep loads a vehicle thousands of times."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from chassisfmu.errors import InputError
from chassisfmu.files.limits import check_file
from chassisfmu.vehicle.remarks import Remarks

Parsed = TypeVar("Parsed")

# A small file can be rewritten within one tick of the file system's clock, so its content is the key.
_SMALL_FILE_BYTES = 1_000_000


def parsed(read: Callable[..., Parsed], path: Path, **options: Hashable) -> Parsed:
    """Return `read(path, **options)`. Callers must not change it."""
    version = _version(path)
    return (_small_files if isinstance(version, bytes) else _large_files)(read, path, version, **options)


def read_entry(
    read: Callable[..., Parsed], entry: BaseModel, place: str, remarks: Remarks, **options: Hashable
) -> Parsed:
    """Return `read(entry, place, remarks, **options)`, with the same remarks. Callers must not change it."""
    with suppress(InputError):  # Reading it again below raises this in its place among the remarks.
        parts = [entry, *(value for _, value in entry if isinstance(value, BaseModel))]
        versions = [_version(remarks.path.parent / file) for part in parts if (file := getattr(part, "file", None))]
        slot = _slot(read, repr(entry), place, remarks.path, *versions, **options)
        if not slot:
            own = Remarks(remarks.path)
            slot.append((read(entry, place, own, **options), own))
        value, own = slot[0]
        remarks.take(own)
        return value
    return read(entry, place, remarks, **options)


def _version(path: Path) -> Hashable:
    check_file(path)
    status = path.stat()
    if status.st_size <= _SMALL_FILE_BYTES:
        return path.read_bytes()
    return status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns


def _read(read: Callable[..., Any], path: Path, _version: Hashable, **options: Hashable) -> Any:
    return read(path, **options)


_small_files = lru_cache(maxsize=128)(_read)
_large_files = lru_cache(maxsize=4)(_read)


@lru_cache(maxsize=64)
def _slot(*key: Hashable, **more: Hashable) -> list[Any]:
    """An entry holds lists and so is no key itself; its text is."""
    return []
