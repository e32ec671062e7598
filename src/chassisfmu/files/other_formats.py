"""Formats that users have and that are not read, so that a refusal can name them."""

from pathlib import Path

from chassisfmu.errors import InputError

_EXPORT = "export it as CSV, .mat or MDF"
_DECODE = "decode its frames with the bus's database, and save the signals as MDF or CSV"
_BY_START = {
    b"CM-ERG": ("a CarMaker result file (.erg)", _EXPORT),
    b"TDSm": ("an NI TDMS file", _EXPORT),
    b"LOGG": ("a Vector BLF file of raw bus frames", _DECODE),
    b"PAR1": ("a Parquet file", "save it as CSV"),
    b"#ROSBAG": ("a ROS bag", _EXPORT),
    b"\x89MCAP": ("an MCAP recording", _EXPORT),
    b"SQLite format 3": ("an SQLite database", "export its table as CSV"),
    b"FORMAT\0": ("an RPC III time history", _EXPORT),
    b"MDF     ": ("an ASAM MDF file", "only a log may be one, so export the columns as CSV"),
    b"%PDF-": ("a PDF document", "save its numbers as CSV"),
    b"\x1f\x8b": ("a gzip archive", "unpack it"),
}
# These may also be the names of text files.
_BINARY_BY_SUFFIX = {
    ".erg": _BY_START[b"CM-ERG"],
    ".ld": ("a MoTeC log", _EXPORT),
    **dict.fromkeys((".xrk", ".drk"), ("an AiM log", _EXPORT)),
    **dict.fromkeys((".dxd", ".d7d"), ("a Dewesoft recording", _EXPORT)),
    **dict.fromkeys((".vsb", ".erd", ".bin"), ("a binary result file, such as CarSim's", _EXPORT)),
    **dict.fromkeys((".h5", ".hdf5"), ("an HDF5 file", _EXPORT)),
    ".npy": ("a bare NumPy array", "save it with numpy.savez, under its columns' names"),
    ".zip": ("a zip archive", "unpack it"),
}


def refuse_other_formats(path: Path, start: bytes) -> None:
    """`start` holds the file's first bytes."""
    found = next((kind for signature, kind in _BY_START.items() if start.startswith(signature)), None)
    if not found and b"\0" in start:
        found = _BINARY_BY_SUFFIX.get(path.suffix.lower())
    if found:
        raise InputError(f"{path}: is {found[0]}, which is not read; {found[1]}")
