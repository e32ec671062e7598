"""A fixed-step co-simulation master on FMPy. It exchanges values as OMSimulator does."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import fmpy
import numpy as np
from fmpy.simulation import instantiate_fmu


def cosimulate(
    fmus: Mapping[str, Path],
    connections: Sequence[tuple[str, str]],
    record: Sequence[str],
    stop_time: float,
    step: float,
) -> dict[str, np.ndarray]:
    """Return the time and the recorded signals, which are named COMPONENT.VARIABLE.

    Connections (from, to) are copied in their order, so list an output after the inputs that it follows directly.
    """
    with ExitStack() as cleanup:
        instances, ports = [], {}
        for name, path in fmus.items():
            folder = fmpy.extract(path, cleanup.enter_context(TemporaryDirectory()))
            description = fmpy.read_model_description(folder)
            fmu = instantiate_fmu(folder, description, "CoSimulation")
            cleanup.callback(fmu.freeInstance)
            instances.append(fmu)
            ports |= {f"{name}.{v.name}": (fmu, [v.valueReference]) for v in description.modelVariables}

        def get(signal: str) -> float:
            fmu, reference = ports[signal]
            return fmu.getReal(reference)[0]

        def exchange() -> None:
            for source, target in connections:
                fmu, reference = ports[target]
                fmu.setReal(reference, [get(source)])

        for fmu in instances:
            fmu.setupExperiment(startTime=0.0)
            fmu.enterInitializationMode()
        exchange()
        for fmu in instances:
            fmu.exitInitializationMode()

        times = step * np.arange(round(stop_time / step) + 1)
        rows = [[get(signal) for signal in record]]
        for time in times[:-1]:
            for fmu in instances:
                fmu.doStep(time, step)
            exchange()
            rows.append([get(signal) for signal in record])
        for fmu in instances:
            fmu.terminate()
    return {"time": times, **dict(zip(record, np.transpose(rows), strict=True))}
