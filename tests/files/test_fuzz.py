"""Random and damaged files give right numbers or an InputError, and nothing else."""

from contextlib import suppress

import numpy as np
import pytest
from files.writers import ARRAY_FORMATS, save_workbook
from hypothesis import given, settings
from hypothesis import strategies as st

from chassisfmu.errors import InputError
from chassisfmu.files import UnitError, read_table, to_si

PIECES = [
    *'0123456789,,;;\t\t  \n\n\n\r."#-+e[]()/\\%|_°−',
    "1.5",
    "1,250",
    "mm",
    "N",
    "force",
    "nan",
    "1e999",
    "\ufeff",
    "\x0c",
]
garbage = st.lists(st.sampled_from(PIECES), max_size=60).map("".join)


def read_all(path):
    with suppress(InputError):
        table = read_table(path)
        assert len(table.rows)
        for column in table.columns:
            with suppress(InputError):
                values = column.values("m") if column.unit else column.values("")
                assert np.isfinite(values).all()
                assert len(values) == len(table.rows)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@settings(max_examples=400)
@given(garbage)
def test_any_text(folder, text):
    (folder / "a.csv").write_bytes(text.encode())
    read_all(folder / "a.csv")
    with suppress(UnitError):
        assert np.isfinite(to_si("1 " + text[:12], "m"))


@settings(max_examples=300)
@given(
    numbers=st.integers(2, 4).flatmap(
        lambda width: st.lists(
            st.lists(st.integers(-(10**7), 10**7), min_size=width, max_size=width), min_size=2, max_size=8
        )
    ),
    digits=st.integers(0, 5),
    marks=st.sampled_from([",.", ", .", ";.", ";,", "\t.", "\t,", " .", " ,"]),
    above=st.lists(
        st.sampled_from(["", "Test 12, rig 3", "Rate: 100 Hz", "# 1 2 3", "Date;02.01.2024", "Temp,21.5"]), max_size=4
    ),
    newline=st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_a_table_is_read_right_or_its_doubt_is_named(folder, numbers, digits, marks, above, newline):
    numbers, separator, decimal = np.array(numbers) / 10**digits, marks[:-1], marks[-1]
    header = separator.join(f"{name} [m]" for name in "abcd"[: numbers.shape[1]])
    rows = [separator.join(f"{number:.{digits}f}".replace(".", decimal) for number in row) for row in numbers]
    (folder / "b.csv").write_bytes(newline.join([*above, header, *rows]).encode())
    try:
        table = read_table(folder / "b.csv")
    except InputError as error:
        assert digits == 3 and "decimal = " in str(error)
    else:
        assert np.array_equal(np.transpose([column.values("m") for column in table.columns]), numbers)


@pytest.mark.parametrize("name", ["a.xlsx", *ARRAY_FORMATS])
def test_damaged_binary_files(folder, name):
    path, random = folder / name, np.random.default_rng(1)
    if name in ARRAY_FORMATS:
        ARRAY_FORMATS[name](path, {"a_m": np.arange(5.0), "b_m": np.ones(5)})
    else:
        save_workbook(path, {"One": [["a [m]", "b [m]"], [1, 2], [3, 4]]})
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    for _ in range(3 if name == "v5.mat" else 60):  # Each v5 file starts a process.
        damaged = whole.copy()
        damaged[random.integers(len(whole), size=2)] = random.integers(256, size=2)
        path.write_bytes(damaged.tobytes())
        read_all(path)
