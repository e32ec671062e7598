"""The file of a running sweep: it grows a batch at a time, and an interrupted sweep goes on from it."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from chassisfmu import storage
from chassisfmu.errors import InputError
from chassisfmu.files import tabular
from chassisfmu.files.limits import MAX_LINE_LENGTH
from chassisfmu.sweeps.table import is_sweep_header, tally


class TableFile:
    """Rows go to `path`, or beside it to PATH.new while an earlier table is there, which they replace when whole.

    Until then a marker beside the growing file says which sweep it belongs to.
    """

    def __init__(self, path: Path, header: str, identity: str) -> None:
        self.path, self._header, self._identity = path, header, identity
        self._file: BinaryIO | None = None
        self.rows = self.warned = self._bytes = 0
        self.failures: Counter[str] = Counter()  # by their ending
        self.last_good_row = self.first_failed_row = self.first_warned_row = ""
        tabular.check_name(path)
        storage.check_output(path)
        self.growing = path
        successor = path.with_name(f"{path.name}.new")
        if _marker(successor).exists() and successor.exists():
            self.growing = successor
        elif self._holds_a_table(path) and not _marker(path).exists():
            if successor.exists():
                raise InputError(f"{successor}: is in the way of the new table; move it, or choose another name")
            self.growing = successor
        if self.growing == successor:
            self._holds_a_table(path)
        if self._holds_a_table(self.growing):
            self._take_over()

    def append(self, rows: Sequence[str]) -> None:
        content = (("" if self._bytes else self._header) + "".join(rows)).encode()
        with storage.naming_in_errors(self.growing):
            file = self._file or self._opened()
            if os.fstat(file.fileno()).st_size != self._bytes:
                raise InputError(f"{self.growing}: something else writes to it too; give each sweep a file of its own")
            self._bytes += file.write(content)
            file.flush()
        self._count(rows)

    def close(self) -> None:
        if self._file:
            with storage.naming_in_errors(self.growing):
                self._file.close()

    def finish(self) -> None:
        """Make the whole table the one at `path`, unless all its cases failed and there is an earlier one."""
        if self.growing != self.path:
            if self.last_good_row:
                self._holds_a_table(self.path)  # A long sweep leaves time to save something else there.
                storage.replace(self.growing, self.path)
            self.growing.unlink(missing_ok=True)
        _marker(self.growing).unlink(missing_ok=True)

    def summary(self) -> str:
        """Return the count of the cases, and the first error and the first warning."""
        if not (self.failures or self.warned):
            return f"{self.rows} cases"
        lines = [f"{self.rows} cases, of which {tally(self.failures, self.warned)}"]
        for kind, row, column in (("error", self.first_failed_row, -1), ("warning", self.first_warned_row, -2)):
            if cells := tabular.cells(row):
                lines.append(f"the first in its {kind} column, of case {cells[0]}: {cells[column]}")
        return "\n".join(lines)

    def other_sweep(self) -> InputError:
        return InputError(f"{self.growing}: holds another, unfinished sweep; delete it, or choose another name")

    def _holds_a_table(self, path: Path) -> bool:
        """Tell a sweep's table from nothing at all, and refuse whatever else is there."""
        if not path.exists():
            return False
        with path.open("rb") as file:
            first = file.readline(MAX_LINE_LENGTH)
        if first.endswith(b"\n") and is_sweep_header(first.decode("utf-8-sig", "replace")):
            return True
        was_cut_short = _marker(path).exists() and self._header.encode().startswith(first)
        if first and not was_cut_short:
            raise InputError(f"{path}: exists, and is no sweep's table; delete it, or choose another name")
        return False

    def _take_over(self) -> None:
        with self.growing.open("rb") as file:
            first = file.readline()
            if first != self._header.encode() or _marker(self.growing).read_bytes() != self._identity.encode():
                raise self.other_sweep()
            self._bytes = len(first)
            for row in file:
                if row.endswith(b"\n"):  # A killed sweep may have left half a row.
                    self._bytes += len(row)
                    self._count([row.decode()])

    def _opened(self) -> BinaryIO:
        self.growing.parent.mkdir(parents=True, exist_ok=True)
        with storage.replacing(_marker(self.growing)) as partial:
            partial.write_bytes(self._identity.encode())
        if not self.growing.exists():
            storage.create_like(self.path, self.growing)
        self._file = self.growing.open("ab")
        self._file.truncate(self._bytes)
        return self._file

    def _count(self, rows: Sequence[str]) -> None:
        self.rows += len(rows)
        for row in rows:
            if has_failed(row):
                self.failures[tabular.cells(row)[-3]] += 1
                self.first_failed_row = self.first_failed_row or row
                continue
            self.last_good_row = row
            if not row.endswith(",,\n"):
                self.warned += 1
                self.first_warned_row = self.first_warned_row or row


def has_failed(row: str) -> bool:
    """A row's last cell is its error."""
    return not row.endswith(",\n")


def _marker(table: Path) -> Path:
    return table.with_name(f"{table.name}.unfinished")
