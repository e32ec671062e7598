import importlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from importers.cases import read_result
from tools import environment, require

EXAMPLES = Path(__file__).parents[2] / "examples" / "cosimulation"


class Example:
    """A system whose script has run as shipped."""

    def __init__(self, name, folder):
        self.name, self.folder = name, folder
        subprocess.run([sys.executable, EXAMPLES / f"{name}.py", folder], env=environment(), check=True, timeout=600)
        assert (folder / f"{name}.png").stat().st_size > 10_000

    def in_fmpy(self, step):
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(EXAMPLES)
            return importlib.import_module(self.name).simulate(self.folder, step)

    def in_omsimulator(self):
        command = [require("OMSimulator"), "--dumpAlgLoops=true", f"{self.name}.ssp"]
        done = subprocess.run(command, cwd=self.folder, env={}, capture_output=True, text=True, check=True)
        log = (done.stdout + done.stderr).lower()
        assert not any(word in log for word in ("loop", "warning", "error")), log
        result = read_result(self.folder / f"{self.name}_res.mat")
        # Each time has two rows: before the exchange of values, and after it.
        after = np.diff(result["time"], append=np.inf) > 1e-9
        return {name.removeprefix(f"{self.name}.system."): values[after] for name, values in result.items()}


@pytest.fixture(scope="session")
def shuffle(tmp_path_factory):
    return Example("shuffle", tmp_path_factory.mktemp("shuffle"))


@pytest.fixture(scope="session")
def pull_away(tmp_path_factory):
    require("omc")
    return Example("pull_away", tmp_path_factory.mktemp("pull_away"))


@pytest.fixture(scope="session")
def bump(tmp_path_factory):
    require("omc")
    return Example("bump", tmp_path_factory.mktemp("bump"))
