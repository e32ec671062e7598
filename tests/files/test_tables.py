import sys
import zipfile

import numpy as np
import openpyxl
import pytest
import scipy.io
from files.writers import ARRAY_FORMATS, save_v5, save_workbook

from chassisfmu.errors import InputError
from chassisfmu.files import limits, read_table, tabular
from chassisfmu.files.delimited import write_columns
from chassisfmu.files.signs import COMPRESSION

TIME, SPEED = [0, 0.5, 1.25], [10, -20, 1250.5]
CLEAN = "time [s],speed [m/s]\n0,10\n0.5,-20\n1.25,1250.5\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
BODY = CLEAN.partition("\n")[2]

SAME = {
    "clean": CLEAN,
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1250", "1.250"),
    "thousands spaces": GERMAN.replace("1250", "1\u00a0250"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"'),
    "quoted decimal commas": 'time [s],speed [m/s]\n0,10\n"0,5",-20\n"1,25","1250,5"\n',
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "single spaces": CLEAN.replace(",", " "),
    "spaces and decimal commas": GERMAN.replace(";", " "),
    "tabs by eye": "time [s]\tspeed [m/s]\n0\t\t10\n0.5\t\t-20\n1.25\t1250.5\n",
    "numbers in the title": "Run 3 of 4\n" + CLEAN.replace(",", ", "),
    "a row of dashes for units": CLEAN.replace("]\n", "]\n-,-\n"),
    "bars": CLEAN.replace(",", " | "),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "title in another encoding": ("Prüfstand 3\n" + CLEAN).encode("cp1252"),
    "metadata": "Run 3, dry\nRate,100\nDriver,7\nLap,2\nGear,3\nDate,2024-01-02\n\n" + CLEAN,
    "header behind #": "# made up\n# time [s],speed [m/s]\n# ------\n" + BODY,
    "row of units": "Time,Speed\ns,m/s\n" + BODY,
    "row of units in brackets": "Title\nTIME,SPEED\n[S],(M/S)\n" + BODY,
    "wrapped titles": '"time\n[s]","speed\n[m/s]"\n' + BODY,
    "suffixes": "time_s,speed_m_s\n" + BODY,
    "empty rows": CLEAN.replace("\n", "\n\n") + ",\n , \n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "comment and footer": CLEAN.replace("-20\n", "-20\n# pause\n") + "End of data\n",
    "a summary below": CLEAN + "\nStatistics\nMean,413.5\nRows,3\n",
    "rows that end early": "time [s],speed [m/s],note\n0,10\n0.5,-20,ok\n1.25,1250.5\n",
    "typographic minus": CLEAN.replace("-", "−"),
    "a column of text": 'gear,time [s],note,speed [m/s]\nN,0,,10\n1,0.5,ok,-20\n2,1.25,"a, b",1250.5',
    "separator line": "sep=;\n" + GERMAN,
}


@pytest.fixture
def table(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


def time_and_speed(table):
    return table.require("time").values("s").tolist(), table.require("speed").values("m/s").tolist()


@pytest.mark.parametrize("form", SAME)
def test_a_table_reads_the_same_however_it_was_saved(table, form):
    assert time_and_speed(table(SAME[form])) == (TIME, SPEED)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("time [s],speed [m/s]\n", "no rows of numbers"),
        (CLEAN.replace("10", "n/a"), r"row 2, column 'speed \[m/s\]': 'n/a' is not a number"),
        (CLEAN.replace("0,10", "about 0,10"), "row 2.*'about 0' is not a number"),
        (CLEAN.replace("0,10", "#N/A,10"), "row 2.*'#N/A' is not a number"),
        (CLEAN.replace("0,10", "n/a,n/a"), "row 2.*'n/a' is not a number"),
        (CLEAN.replace("-20", ""), "row 3.*missing"),
        (CLEAN.replace("-20", "NaN"), "row 3.*missing"),
        (CLEAN.replace("-20", "inf"), "row 3.*not finite"),
        (CLEAN.replace("-20", "(20)"), "row 3.*not a number"),
        (CLEAN + "Total,1240.5\n", "row 5.*'Total'"),
        (CLEAN.replace("1250.5", "1,250.5"), "row 4: has 3 cells"),
        (CLEAN.replace(".", ","), "row 3: has 3 cells|hold the separator"),
        (GERMAN.replace("1,25", "1.25"), "row 4.*decimal mark"),
        ("time [s];speed [m/s]\n1;1,250\n2;2,500\n", "row 2.*decimal = "),
        ("time [s];speed [m/s]\n1;1.250\n2;2.500\n", "row 2.*decimal = "),
        ("time,speed\n" + BODY, "has no unit"),
        ("time [s],speed [N]\n" + BODY, "'N' cannot be converted to m/s"),
        ("time [s],sped [m/s]\n" + BODY, "did you mean sped"),
        (BODY, "has no header"),
        ('{\n "Curve": [\n  [0, 0],\n  [0.05, 1500]\n ]\n}', "is JSON"),
        ("<html><table><tr><td>1</td></tr></table>", "is XML or HTML"),
        ('time [s],speed [m/s],note\n0,10,"a\n1,11,b\n2,12,c"\n3,13,d\n', "quotation mark"),
        (b"PK\x03\x04\0\0\x01abc", "not a text file"),
    ],
)
def test_a_fault_is_named_with_its_place(table, content, message):
    with pytest.raises(InputError, match=f"table.csv.*({message})"):
        time_and_speed(table(content))


def test_a_stated_decimal_mark_settles_a_doubt(table):
    content = "time [s];speed [m/s]\n1;1,250\n2;2,500\n"
    assert time_and_speed(table(content, decimal=","))[1] == [1.25, 2.5]
    assert time_and_speed(table(content, decimal="."))[1] == [1250, 2500]


def test_columns_without_a_header_go_by_position_and_stated_unit(table):
    road = table("Made-up road\n478.00 583.137\n478.25 583.133\n")
    assert road.column(2).values("m", "mm") == pytest.approx([0.583137, 0.583133])
    assert road.rows.tolist() == [2, 3]


def test_names_that_differ_in_case_or_index_stay_apart(table):
    log = table('r,R,"VehP[1,12]","VehP[11,2]"\n1,2,3,4\n')
    assert [log.column(name).numbers[0] for name in ("r", "R", "vehp[1, 12]", "vehp[11,2]")] == [1, 2, 3, 4]


def test_a_long_file_keeps_every_row_and_names_a_late_fault(table):
    lines = [f"{n};{n},5" for n in range(100_000)]
    lines[70_000] += "\n"
    long = table("a;b\n" + "\n".join(lines))
    assert np.array_equal(long.column("b").values(""), np.arange(100_000) + 0.5)
    lines[90_000] = "90000;x"
    with pytest.raises(InputError, match="row 90003, column 'b'"):
        table("a;b\n" + "\n".join(lines)).column("b").values("")


def test_a_long_log_with_text_gaps_and_empty_rows(table):
    lines = [f"10:{n},{n},{n if n % 7 == 0 else ''}\r\r\n" for n in range(50_000)]
    lines[30_000] += "#10:0,-1,-1\n"
    lines[40_000] += ",,\n"
    log = table("clock,a,b\n" + "".join(lines))
    assert np.array_equal(log.column("a").values(""), np.arange(50_000))
    assert np.nansum(log.column("b").values("", allow_empty=True)) == sum(range(0, 50_000, 7))
    assert log.rows[-1] == 2 * 50_000 + 2


def test_a_workbook_with_a_cover_sheet_and_an_offset_table(tmp_path):
    rows = [
        [],
        [None, "Run 3"],
        [None, "Time", "Speed"],
        [None, "s", "m/s"],
        [None, 0, "10"],
        [None, 0.5, -20],
        [None, "1,25", 1250.5],
    ]
    save_workbook(tmp_path / "a.XLSX", {"Cover": [["Made up"]], "Data": rows})
    assert time_and_speed(read_table(tmp_path / "a.XLSX")) == (TIME, SPEED)


def test_several_sheets_need_a_choice(tmp_path):
    path = tmp_path / "a.xlsx"
    save_workbook(path, {"Front": [["a", "b"], [1, 2]], "Rear": [["a", "b"], [3, 4]]})
    assert read_table(path, sheet="rear").column("b").numbers.tolist() == [4]
    with pytest.raises(InputError, match='sheet = "Front"'):
        read_table(path)
    with pytest.raises(InputError, match="did you mean Front"):
        read_table(path, sheet="Frnt")


@pytest.mark.parametrize("name", ARRAY_FORMATS)
def test_vectors_and_matrices_in_array_files(tmp_path, name):
    ARRAY_FORMATS[name](tmp_path / name, {"time_s": TIME, "speed_mps": SPEED, "rate": 100.0})
    assert time_and_speed(read_table(tmp_path / name)) == (TIME, SPEED)
    ARRAY_FORMATS[name](tmp_path / name, {"data": np.transpose([TIME, SPEED])})
    assert read_table(tmp_path / name).column(2).numbers.tolist() == SPEED


def test_a_struct_is_chosen_like_a_sheet(tmp_path):
    save_v5(tmp_path / "a.mat", {"one": {"time_s": TIME, "speed_mps": SPEED}, "two": {"time_s": SPEED}})
    assert time_and_speed(read_table(tmp_path / "a.mat", sheet="one")) == (TIME, SPEED)


def test_a_missing_file_gets_the_nearest_name(tmp_path):
    (tmp_path / "front.csv").write_text(CLEAN)
    with pytest.raises(InputError, match=r"no such file; did you mean front\.csv"):
        read_table(tmp_path / "Front_.csv")


def test_text_beyond_the_limits_is_refused(tmp_path, table):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="bytes are more than the limit"):
        read_table(tmp_path / "huge.csv")
    with pytest.raises(InputError, match="columns are more than the limit"):
        table("1," * 3000)
    with pytest.raises(InputError, match="characters in one line"):
        table("1," * 300_000)


def test_workbooks_beyond_the_limits_are_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "sparse.xlsx")
    with pytest.raises(InputError, match=r"cells .* are more than the limit"):
        read_table(tmp_path / "sparse.xlsx")
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("sheet.xml", bytes(limits.MAX_WORKBOOK_BYTES + 1))
    with pytest.raises(InputError, match="unpacked bytes"):
        read_table(tmp_path / "packed.xlsx")


@pytest.mark.parametrize(
    ("header", "encoding"),
    [("Weg [µm];Sturz [°]", "cp1252"), ("速度(m/s);压缩阻尼力(N)", "gbk"), ("時間 [s];舵角 [°]", "cp932")],
)
def test_titles_as_excel_saves_them_on_windows(table, header, encoding):
    columns = table(f"{header}\r\n-50;0,4\r\n0;-0,5\r\n".encode(encoding)).columns
    assert [column.title for column in columns] == header.split(";")
    assert columns[1].numbers.tolist() == [0.4, -0.5]


def test_a_stated_encoding_mends_a_garbled_unit(table):
    content = "Travel [mm];Camber [°]\n0;-0,5\n".encode("cp850")
    with pytest.raises(InputError, match='encoding = "cp850"'):
        table(content).column(2).values("deg")
    assert table(content, encoding="cp850").column(2).values("deg") == pytest.approx([-0.5])
    with pytest.raises(InputError, match="'ansii' is unknown"):
        table(content, encoding="ansii")


def test_an_adams_property_file_has_its_units_in_a_block(table):
    start = "$---MDI_HEADER\n[MDI_HEADER]\n FILE_VERSION = 4.0\n[UNITS]\n LENGTH = 'mm'\n FORCE = 'knewton'\n"
    spring = table(start + "$---CURVE\n[CURVE]\n{ disp force}\n-50.0 -1.5\n0.0 0.0\n50.0 1.5\n$---END\n")
    assert spring.column("disp").values("m") == pytest.approx([-0.05, 0, 0.05])
    assert spring.column("force").values("N") == pytest.approx([-1500, 0, 1500])
    damper = table(start + " TIME = 'second'\n[CURVE]\n{  vel   force }\n-100 -0.2\n100 0.4\n")
    assert damper.column("vel").values("m/s") == pytest.approx([-0.1, 0.1])
    assert COMPRESSION.of_column("vel", ["vel"], damper.notes) is None


def test_matlab_variables_that_are_not_read_are_named(tmp_path):
    cells = np.empty((1, 2), object)
    cells[0] = [np.eye(2), np.eye(3)]
    scipy.io.savemat(tmp_path / "cells.mat", {"bump": cells, "rate": 3.0})
    with pytest.raises(InputError, match="'bump' is a cell array"):
        read_table(tmp_path / "cells.mat")


def test_written_numbers_read_back_to_the_last_bit(tmp_path):
    numbers = np.random.default_rng(1).integers(2**64, size=(5000, 2), dtype=np.uint64).view(float)
    numbers = np.vstack([numbers[np.isfinite(numbers).all(axis=1)], [[5e-324, 1], [1e22, 0.1]]])
    with (tmp_path / "a.csv").open("wb") as file:
        write_columns(file, list(numbers.T))
    assert np.array_equal(np.loadtxt(tmp_path / "a.csv", delimiter=","), numbers)
    assert np.array_equal(read_table(tmp_path / "a.csv").column(2).numbers, numbers[:, 1])


def test_tables_are_written_and_read_without_pandas(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    tabular.write_columns(tmp_path / "a.csv", {"x [m]": np.array([0.1, 1 / 3]), "y [m]": np.array([1.0, 2.0])})
    assert read_table(tmp_path / "a.csv").columns[0].numbers.tolist() == [0.1, 1 / 3]
    with pytest.raises(InputError, match=r"chassisfmu\[pandas\]"):
        tabular.data_frame({"x": np.zeros(1)}, "x", {})
