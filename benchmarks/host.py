"""Running a co-simulation FMU from host.c, here or under Wine."""

import struct
import subprocess
import sys
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import fmpy
import numpy as np

from chassisfmu.export.compiler import fmi_headers

Signals = Mapping[str, np.ndarray]


def compile_host(folder: Path, windows: bool = False) -> Path:
    program = folder / ("host.exe" if windows else "host")
    options = ["-target", "x86_64-windows-gnu"] if windows else ["-ldl"]
    source = Path(__file__).with_suffix(".c")
    compiler = [sys.executable, "-m", "ziglang", "cc", "-O2", "-g0", "-I", fmi_headers()]
    subprocess.run([*compiler, source, *options, "-o", program], check=True)
    return program


class Job:
    """An FMU unpacked into a new folder, with the value of each input over each step."""

    def __init__(self, fmu: Path, inputs: Signals, step: float, folder: Path, platform: str = fmpy.platform):
        with zipfile.ZipFile(fmu) as archive:
            archive.extractall(folder)
        description = fmpy.read_model_description(folder, validate=False)
        variables = description.modelVariables
        references = {variable.name: variable.valueReference for variable in variables}
        self._outputs = [v.name for v in variables if v.causality == "output" and v.type == "Real"]
        self._references = np.array([references[name] for name in (*inputs, *self._outputs)], "<u4")
        self._inputs = np.column_stack(list(inputs.values())).astype("<f8")
        self._step, self._folder = step, folder
        (library,) = (folder / "binaries" / platform).glob(f"{description.coSimulation.modelIdentifier}.*")
        self._arguments = [library, description.guid, (folder / "resources").as_uri(), "job", "results"]

    def run(
        self, host: Sequence[str | Path], timed_runs: int = 0, env: Mapping[str, str] | None = None
    ) -> tuple[Signals, list[float]]:
        """Return every Real output after each step, and each timed run's seconds per step."""
        steps, input_count = self._inputs.shape
        header = struct.pack("<d4I", self._step, steps, timed_runs, input_count, len(self._outputs))
        (self._folder / "job").write_bytes(header + self._references.tobytes() + self._inputs.tobytes())
        printed = subprocess.check_output([*host, *self._arguments], cwd=self._folder, env=env, text=True)
        columns = np.fromfile(self._folder / "results", "<f8").reshape(steps, -1).T
        return dict(zip(self._outputs, columns, strict=True)), [float(s) / steps for s in printed.split()]
