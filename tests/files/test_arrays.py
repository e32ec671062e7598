import zipfile

import h5py
import numpy as np
import pytest
import scipy.io
from files.writers import ARRAY_FORMATS, save_v73

from chassisfmu.errors import InputError
from chassisfmu.files import read_arrays


@pytest.mark.parametrize("name", ARRAY_FORMATS)
def test_axes_keep_their_order(tmp_path, name):
    cube = np.arange(27.0).reshape(3, 3, 3)
    ARRAY_FORMATS[name](tmp_path / name, {"cube": cube, "other": np.ones(3)})
    arrays = read_arrays(tmp_path / name, ["cube"])
    assert list(arrays) == ["cube"]
    assert np.array_equal(arrays["cube"], cube)


@pytest.mark.parametrize("name", ARRAY_FORMATS)
def test_a_truncated_file_is_refused(tmp_path, name):
    path = tmp_path / name
    ARRAY_FORMATS[name](path, {"a": np.random.default_rng(1).random(500)})
    path.write_bytes(path.read_bytes()[:-900])
    with pytest.raises(InputError, match="is damaged"):
        read_arrays(path)


@pytest.mark.parametrize("element_type", [0, 14, 255])
def test_a_wrong_type_tag_in_an_uncompressed_file_does_not_crash_us(tmp_path, element_type):
    path = tmp_path / "a.mat"
    scipy.io.savemat(path, {"a": np.ones(5)})
    content = bytearray(path.read_bytes())
    assert content[-48] == 9  # doubles, in the tag before their 40 bytes
    content[-48] = element_type
    path.write_bytes(content)
    with pytest.raises(InputError, match="is damaged"):
        read_arrays(path)


def test_objects_text_and_links_to_other_files_are_not_read(tmp_path):
    np.savez(tmp_path / "a.npz", code=np.array([print], dtype=object), numbers=[1])
    assert list(read_arrays(tmp_path / "a.npz")) == ["numbers"]
    save_v73(tmp_path / "other.mat", {"secret": [1.0]})
    save_v73(tmp_path / "a.mat", {"numbers": [1.0], "text": np.uint16([72, 105])})
    with h5py.File(tmp_path / "a.mat", "r+") as file:
        file["text"].attrs["MATLAB_class"] = np.bytes_("char")
        file["link"] = h5py.ExternalLink(tmp_path / "other.mat", "secret")
    assert list(read_arrays(tmp_path / "a.mat")) == ["numbers"]


def test_a_huge_array_is_refused_by_its_header(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("a.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)})
    with h5py.File(tmp_path / "a.mat", "w") as file:
        file.create_dataset("a", shape=(10**6, 10**6), dtype=float, chunks=True)
    for name in ("a.npz", "a.mat"):
        with pytest.raises(InputError, match="numbers are more than the limit"):
            read_arrays(tmp_path / name)
