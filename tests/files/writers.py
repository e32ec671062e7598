"""Binary files as MATLAB and Excel write them."""

import h5py
import numpy as np
import openpyxl
import scipy.io


def as_in_matlab(array):
    """At least two dimensions, vectors as rows, and no trailing dimension of 1."""
    array = np.atleast_2d(array)
    while array.ndim > 2 and array.shape[-1] == 1:
        array = array[..., 0]
    return array


def save_v5(path, arrays):
    scipy.io.savemat(path, _converted(arrays), do_compression=True)


def save_v73(path, arrays):
    def write(group, members):
        for name, value in members.items():
            if isinstance(value, dict):
                write(group.create_group(name), value)
            else:
                group[name] = value.T
                group[name].attrs["MATLAB_class"] = np.bytes_("double")

    with h5py.File(path, "w", userblock_size=512) as file:
        write(file, _converted(arrays))
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def save_npz(path, arrays):
    np.savez_compressed(path, **arrays)


def save_workbook(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


def _converted(arrays):
    return {name: _converted(a) if isinstance(a, dict) else as_in_matlab(a) for name, a in arrays.items()}


ARRAY_FORMATS = {"v5.mat": save_v5, "v73.mat": save_v73, "arrays.npz": save_npz}
