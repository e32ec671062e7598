"""Driving an FMU call by call through FMPy, by variable name."""

import functools
import io
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import fmpy
import numpy as np
from fmpy.simulation import instantiate_fmu

_SCRATCH = tempfile.TemporaryDirectory()


def unpacked(path):
    return _unpacked(Path(path).read_bytes())


@functools.cache
def _unpacked(content):
    folder = fmpy.extract(io.BytesIO(content), tempfile.mkdtemp(dir=_SCRATCH.name))
    return folder, fmpy.read_model_description(folder)


class Instance:
    def __init__(self, path, interface="CoSimulation"):
        folder, self.description = unpacked(str(path))
        self.variables = {variable.name: variable for variable in self.description.modelVariables}
        self.fmu = instantiate_fmu(folder, self.description, interface)
        self.time = 0.0

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.fmu.freeInstance()

    def names(self, causality, fmi_type=None):
        found = [v for v in self.variables.values() if v.causality == causality]
        return [v.name for v in found if fmi_type in (None, v.type)]

    def references(self, names):
        return [self.variables[name].valueReference for name in names]

    def start(self, values=()):
        self.time = 0.0
        self.fmu.setupExperiment(startTime=0.0)
        self.set(values)
        self.fmu.enterInitializationMode()
        self.fmu.exitInitializationMode()
        return self

    def set(self, values):
        for name, value in dict(values).items():
            variable = self.variables[name]
            getattr(self.fmu, f"set{variable.type}")([variable.valueReference], [value])

    def __getitem__(self, name):
        variable = self.variables[name]
        return getattr(self.fmu, f"get{variable.type}")([variable.valueReference])[0]

    def get(self, names):
        return np.array(self.fmu.getReal(self.references(names)))

    def outputs(self):
        return self.get(self.names("output", "Real"))

    def step(self, size):
        self.fmu.doStep(self.time, size)
        self.time += size


def run_held(path, steps, inputs=(), start=(), outputs=None):
    """Hold inputs[name][n] over steps[n]. Return each Real output at the end of every step, and the time."""
    inputs = {name: np.broadcast_to(values, len(steps)) for name, values in dict(inputs).items()}
    with Instance(path) as instance:
        instance.start(start)
        outputs = outputs or instance.names("output", "Real")
        written, read = instance.references(inputs), instance.references(outputs)
        rows = []
        for n, size in enumerate(steps):
            instance.fmu.setReal(written, [values[n] for values in inputs.values()])
            instance.step(size)
            rows.append(instance.fmu.getReal(read))
    return {"time": np.cumsum(steps), **dict(zip(outputs, np.transpose(rows), strict=True))}


def each(name, values):
    """each("WhlPz", [1, 2]) is {"WhlPz[1]": 1, "WhlPz[2]": 2}."""
    return {f"{name}[{i}]": value for i, value in enumerate(values, 1)}


def error_of(actual, expected):
    """The largest difference, relative to the expected signal's range."""
    return np.max(np.abs(actual - expected)) / (np.ptp(expected) or 1.0)


def run_python(script, *arguments, under=(), **options):
    """Run a script in a new process, where a crash cannot take the tests along. It may import this module."""
    prelude = f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n"
    command = [
        *under,
        sys.executable,
        "-X",
        "faulthandler",
        "-c",
        prelude + textwrap.dedent(script),
        *map(str, arguments),
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done
