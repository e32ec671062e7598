"""ASAM MDF, the format of most loggers in test cars, through asammdf.

A file may hold thousands of channels, so opening it reads only their names.
"""

import gc
import logging
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from chassisfmu.errors import InputError
from chassisfmu.files.data_table import Column, DataTable
from chassisfmu.files.limits import MAX_MDF_BYTES, MAX_NUMBERS, check_count, check_file, parsing
from chassisfmu.files.titles import bare_unit
from chassisfmu.files.units import converts

if TYPE_CHECKING:
    from asammdf import MDF

_STARTS = (b"MDF     ", b"UnFinMF ")
_SYNC_TIME = 1  # MDF 4 may count over an angle, a distance or an index instead.
_ALL_INVALID = 1  # among the flags of a channel in MDF 4
_BUS_FRAME = re.compile(r"(CAN|LIN|FLX|ETH|MOST)_\w*(Frame|Error|Message)\b")
_NO_VALUE = re.compile(rb"(?i)not.?avail|unavail|invalid|not.?valid|error|fault\b|undefined|\b(sna|n/a|init)\b")


def is_mdf(path: Path) -> bool:
    """Tell whether it is an MDF file, by its content, since the name may end in .dat."""
    check_file(path, MAX_MDF_BYTES)
    with path.open("rb") as file:
        return file.read(8) in _STARTS


class MdfFile:
    """`table` lists the channels as columns with no rows, and `read` gives one its samples."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._places: list[tuple[int, int]] = []  # each column's group, and its index there
        columns: list[Column] = []
        rows = np.empty(0, np.int64)
        with _opened(path) as mdf:
            for group in range(len(mdf.groups)):
                for index in range(len(mdf.groups[group].channels)):
                    if index != mdf.masters_db.get(group):
                        self._places.append((group, index))
                        unit = _unit(mdf.groups[group].channels[index])
                        title = mdf.get_channel_name(group, index)
                        name = title.partition("\\")[0]  # INCA appends the device.
                        columns.append(Column(str(path), len(columns) + 1, title, name, unit, np.empty(0), rows))
        if not columns:
            raise InputError(f"{path}: holds no channels")
        frames = [_BUS_FRAME.match(column.name) for column in columns]
        if frames[0] and all(frames):
            raise InputError(
                f"{path}: holds raw {frames[0][1]} frames, and no signals; decode them with the bus's database (a .dbc "
                "file for CAN), for example by asammdf's extract_bus_logging, and save the result"
            )
        self.table = DataTable(str(path), tuple(columns), rows)

    def read(self, column: Column) -> tuple[Column, Column]:
        """Return the channel's physical values, with NaN for each invalid one, and their times."""
        group, index = self._places[column.position - 1]
        place = f"{column.source}, {column.label}"
        with _opened(self._path) as mdf:
            content, master = mdf.groups[group], mdf.masters_db.get(group)
            if master is None or getattr(content.channels[master], "sync_type", _SYNC_TIME) != _SYNC_TIME:
                raise InputError(f"{place}: is not recorded over time")
            check_count(place, content.channel_group.cycles_nr, MAX_NUMBERS, "samples")
            time_unit = _unit(content.channels[master]) or "s"
            if not converts(time_unit, "s"):
                raise InputError(f"{place}: its time is in {time_unit!r}, which is no unit of time")
            signal = mdf.get(group=group, index=index, raw=True, ignore_invalidation_bits=True)
            if signal.samples.ndim != 1 or signal.samples.dtype.kind not in "biuf":
                raise InputError(f"{place}: holds text, arrays or a bus's raw frames, and no plain numbers")
            numbers = _physical(signal.samples, signal.conversion, has_unit=column.unit not in (None, "-", "1"))
            if signal.invalidation_bits is not None:
                numbers[np.asarray(signal.invalidation_bits, bool)] = np.nan
            if np.isnan(numbers).all() or getattr(content.channels[index], "flags", 0) & _ALL_INVALID:
                raise InputError(f"{place}: has no valid sample")
            times = np.array(signal.timestamps, float)
        rows = np.arange(1, len(numbers) + 1)
        clock = Column(column.source, 0, f"time of {column.title}", "time", time_unit, times, rows)
        return replace(column, numbers=numbers, rows=rows), clock


def _unit(channel: Any) -> str | None:
    """In MDF 4 a channel's own unit overrules that of its conversion, which may be shared."""
    conversion = channel.conversion
    scaling = getattr(conversion, "referenced_blocks", {}).get("default_addr")  # behind a table of texts
    units = (getattr(block, "unit", "") for block in (channel, conversion, scaling))
    return next((bare_unit(unit.strip()) for unit in units if unit and unit.strip()), None) or None


def _physical(raw: np.ndarray, conversion: Any, has_unit: bool) -> np.ndarray:
    """A raw value that converts to a text is no measurement. Only a state, such as a gear, keeps its code."""
    if conversion is None:
        return np.array(raw, float)
    codes, code_of_sample = np.unique(raw, return_inverse=True)
    meanings = conversion.convert(codes, as_object=True)
    if meanings.dtype.kind in "biuf":
        return meanings.astype(float)[code_of_sample]
    is_text = np.array([isinstance(meaning, bytes) for meaning in meanings], bool)
    values = np.where(is_text, np.nan, meanings.astype(object)).astype(float)
    if np.array_equal(values[~is_text], codes[~is_text]):  # Nothing is scaled.
        for index in np.flatnonzero(is_text):
            text = meanings[index].strip(b" \0")
            if not text or not (has_unit or _NO_VALUE.search(text)):
                values[index] = codes[index]
    return values[code_of_sample]


@contextmanager
def _opened(path: Path) -> Iterator["MDF"]:
    try:
        from asammdf import MDF
    except ImportError:
        raise InputError(f'{path}: is an ASAM MDF file; to read it, run: pip install "chassisfmu[mdf]"') from None
    with parsing(path, "an ASAM MDF file"), _refusing_logged_errors():
        try:
            mdf = MDF(path, use_display_names=False)
        except Exception as error:
            _discard_quietly(error)
            raise
        with mdf:
            yield mdf


@contextmanager
def _refusing_logged_errors() -> Iterator[None]:
    """Where a conversion is damaged, asammdf logs an error and goes on with the raw counts."""
    logger, errors = logging.getLogger("asammdf"), []

    def keep(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            errors.append(record.getMessage())
        return False

    logger.addFilter(keep)
    try:
        yield
    finally:
        logger.removeFilter(keep)
    if errors:
        raise ValueError(errors[0])


def _discard_quietly(error: Exception) -> None:
    """Free the half-read file that an error holds. Its finaliser fails, and would print a traceback later."""
    hook, sys.unraisablehook = sys.unraisablehook, lambda _: None
    try:
        traceback.clear_frames(error.__traceback__)
        gc.collect()
    finally:
        sys.unraisablehook = hook
