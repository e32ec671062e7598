"""Do work on a file once, for as long as it stays the same."""

from collections.abc import Callable, Hashable, Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from chassisfmu import cache
from chassisfmu.files.limits import check_file
from chassisfmu.vehicle.remarks import Remarks
from chassisfmu.vehicle.steps import step

Parsed = TypeVar("Parsed")

_BYTES_PER_FILE_BYTE = 4  # about what a file takes once it is parsed


def parsed(read: Callable[..., Parsed], path: Path, **options: Hashable) -> Parsed:
    """Return `read(path, **options)`. Callers must not change it."""
    key = (read, path, _version(path), *options.items())
    return cache.remembered(key, lambda: read(path, **options), lambda _: _BYTES_PER_FILE_BYTE * path.stat().st_size)


def read_entry(
    read: Callable[..., Parsed], entry: BaseModel, place: str, remarks: Remarks, **options: Hashable
) -> Parsed:
    """Return `read(entry, place, remarks, **options)`, with the same remarks. Callers must not change it."""
    return _read_entry(place, read, entry, options, remarks)


@step
def _read_entry(
    place: str, read: Callable[..., Parsed], entry: BaseModel, options: dict[str, Hashable], remarks: Remarks
) -> Parsed:
    def with_its_remarks() -> tuple[Parsed, Remarks]:
        own = Remarks(remarks.path)
        return read(entry, place, own, **options), own

    versions = [_version(remarks.path.parent / file) for file in _files(entry)]
    # An entry holds lists and so is no key itself; its text is.
    key = (read, repr(_stated(entry)), place, remarks.path, *versions, *options.items())
    value, its_remarks = cache.remembered(key, with_its_remarks)
    remarks.take(its_remarks)
    return value


def _stated(entry: object) -> object:
    if not isinstance(entry, BaseModel):
        return entry
    return [(key, _stated(getattr(entry, key))) for key in sorted(entry.model_fields_set)]


def _files(entry: BaseModel) -> Iterator[str]:
    for key, value in vars(entry).items():
        if isinstance(value, BaseModel):
            yield from _files(value)
        elif key == "file" and value is not None:
            yield value


@step
def _version(path: Path) -> str:
    check_file(path)
    return cache.file_version(path)
