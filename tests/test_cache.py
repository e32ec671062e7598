import os
from unittest import mock

import fmpy
import pytest

import chassisfmu
from chassisfmu import cache


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CHASSISFMU_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_the_disk_is_bounded_and_keeps_what_is_used(folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_DISK_BYTES", 1_000_000)
    for number in range(100):
        cache.store(f"{number}", os.urandom(30_000))
        assert cache.fetch("0")
    assert cache.fetch("99") and not cache.fetch("1")
    assert sum(path.stat().st_size for path in files(folder)) < 1_050_000


def test_the_memory_is_bounded():
    made = []
    for key in ("a", "b", "a", "c", "a", "b"):
        cache.remembered(key, lambda key=key: made.append(key), size=cache.MAX_MEMORY_BYTES // 2)
    assert made == ["a", "b", "c", "b"]


@pytest.mark.parametrize(
    "damage",
    [lambda old: b"", lambda old: old[:5000], lambda old: b"?" * len(old), lambda old: old.replace(b"abc", b"abd")],
    ids=["emptied", "cut", "overwritten", "changed"],
)
def test_damage_costs_only_time(folder, damage):
    content = b"abc" * 9000
    cache.store("key", content)
    cache._disk(folder).close()
    for path in files(folder):
        path.write_bytes(damage(path.read_bytes()))
    for _ in range(2):
        assert cache.stored("key", lambda: content) == content
    assert cache.fetch("key") == content


def test_a_cache_that_cannot_be_written_costs_only_time(folder):
    folder.write_text("a file, where the folder would be")
    assert cache.stored("key", lambda: b"made") == b"made"


def test_an_emptied_cache_compiles_again(folder, tmp_path):
    lines = []
    for _ in range(2):
        (path,) = chassisfmu.build(models=["Bicycle"], kind="native", out=tmp_path, progress=lines.append)
        cache._disk(folder).close()
        for file in files(folder):
            file.write_bytes(b"")
    assert [line.split()[0] for line in lines] == ["compiling", "compiling"]
    assert fmpy.simulate_fmu(path, stop_time=0.01)["time"][-1] == pytest.approx(0.01)


on_posix = pytest.mark.skipif(os.name != "posix", reason="it sets modes and owners")


@on_posix
@pytest.mark.parametrize("place", ["..", ".", "builds", "builds/cache.db"])
@pytest.mark.parametrize("exposure", ["everybody", "a group", "its owner"])
def test_a_cache_that_another_user_can_write_to_is_neither_read_nor_written(folder, place, exposure):
    if exposure != "everybody" and os.geteuid():
        pytest.skip("only root can give a file away")
    cache.store("key", b"planted")
    path = folder / place
    os.chown(path, 4321 if exposure == "its owner" else -1, 4321 if exposure == "a group" else -1)
    path.chmod({"everybody": 0o777, "a group": 0o775, "its owner": 0o755}[exposure])
    before = [file.read_bytes() for file in files(folder)]
    with pytest.warns(UserWarning, match=f"another user may be able to write to {path.resolve()}\\."):
        assert cache.stored("key", lambda: b"made") == b"made"
    assert [file.read_bytes() for file in files(folder)] == before


@on_posix
def test_a_new_cache_is_private_whatever_the_umask_and_may_lie_in_a_sticky_folder(folder):
    folder.parent.chmod(0o1777)
    umask = os.umask(0)
    try:
        cache.store("key", b"kept")
    finally:
        os.umask(umask)
    assert cache.fetch("key") == b"kept"
    assert folder.stat().st_mode & 0o777 == 0o700


def test_an_entry_is_never_unpickled(folder):
    cache._disk(folder).set("key", ["pickled"], tag=b"")
    with mock.patch("pickle.load", side_effect=AssertionError):
        assert cache.fetch("key") is None
