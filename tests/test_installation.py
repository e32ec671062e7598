"""Installing as a newcomer would. These download packages, so they run only where Pythons to try are named."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from pages import ROOT, blocks
from tools import missing, require

from chassisfmu.models import MODELS

AWKWARD = "my car + ü (悬架)"
EVERY_FMU = {f"{kind}/{model}.fmu" for kind in ("native", "python") for model in MODELS}


@pytest.fixture
def pythons():
    named = os.environ.get("CHASSISFMU_INSTALL_PYTHONS")
    if not named:
        missing("it downloads packages; set CHASSISFMU_INSTALL_PYTHONS to the oldest and newest Python, as OLD:NEW")
    return dict(zip(("oldest", "newest"), named.split(os.pathsep), strict=True))


@pytest.fixture
def clone(tmp_path, pythons):
    """A repository of the tracked files as they are now."""
    folder = tmp_path / "clone"
    for name in run(["git", "ls-files", "-z"], ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    run(["git", "init", "-q"], folder)
    run(["git", "add", "."], folder)
    run(["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "Copy"], folder)
    yield folder
    shutil.rmtree(tmp_path)  # each environment takes a gigabyte


def run(command, folder, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("VIRTUAL_ENV", "PYTEST"))}
    done = subprocess.run(command, cwd=folder, env=inherited | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout


def built(folder):
    return {path.relative_to(folder).as_posix() for path in folder.glob("*/*.fmu")}


@pytest.mark.parametrize(("route", "python"), [("uv run pytest", "newest"), ("pip install", "oldest")])
def test_the_readmes_set_up_works_in_a_fresh_clone(clone, pythons, route, python):
    (block,) = (block for block in blocks(ROOT / "README.md") if route in block.code)
    path = os.pathsep.join([str(Path(pythons[python]).parent), str(require("uv").parent), os.environ["PATH"]])
    only_some = "tests/models tests/fmi/test_pythonfmu_traps.py tests/fmi/test_errors.py"
    printed = run(["bash", "-ec", block.code], clone, PATH=path, UV_PYTHON=pythons[python], PYTEST_ADDOPTS=only_some)
    assert built(clone / "fmus") == EVERY_FMU
    assert " passed" in printed
    assert run(["git", "status", "--porcelain"], clone) == ""


@pytest.mark.parametrize("python", ["oldest", "newest"])
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_works_in_awkward_folders(clone, pythons, source, python):
    uv, home = require("uv"), clone.parent / AWKWARD
    (home / "tmp").mkdir(parents=True)
    package = f"chassisfmu @ git+{clone.as_uri()}"
    if source == "wheel":
        run([uv, "build", "--quiet", "--python", pythons[python]], clone)
        (package,) = (clone / "dist").glob("*.whl")
    run([uv, "venv", "--quiet", "--python", pythons[python]], home)
    run([uv, "pip", "install", "--quiet", package], home)
    shutil.rmtree(clone)

    def chassisfmu(*arguments):
        folders = {"TMPDIR": str(home / "tmp"), "CHASSISFMU_CACHE": str(home / "cache")}
        return run([home / ".venv" / "bin" / "chassisfmu", *arguments], home, **folders)

    chassisfmu("build")
    chassisfmu("init", "车")
    chassisfmu("build", "车/vehicle.toml", "--out", "车/fmus")
    assert built(home / "fmus") == built(home / "车" / "fmus") == EVERY_FMU
    for kind in ("native", "python"):
        chassisfmu("simulate", f"fmus/{kind}/HalfCar.fmu", "--stop-time", "0.1", "--out", f"{kind}.csv")
        assert "-0.120122" in (home / f"{kind}.csv").read_text(encoding="utf-8")
    assert list((home / "tmp").iterdir()) == []
