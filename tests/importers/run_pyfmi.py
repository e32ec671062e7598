"""Run by the Python that has PyFMI: reads a job as JSON, and writes the outputs after each step."""

import json
import sys
from pathlib import Path

from pyfmi import load_fmu

job = json.load(sys.stdin)
fmu = load_fmu(job["fmu"], kind=job["interface"])
step, names = job["step"], list(job["inputs"])
fmu.set(list(job["parameters"]), list(job["parameters"].values()))
options = fmu.simulate_options()
options.update(ncp=1, result_handling="memory")
if job["interface"] == "ME":
    options["CVode_options"].update(rtol=1e-9, atol=1e-11, verbosity=50)

outputs = {name: [] for name in job["outputs"]}
for k, row in enumerate(zip(*job["inputs"].values(), strict=True)):
    fmu.set(names, row)
    options["initialize"] = k == 0
    result = fmu.simulate(k * step, (k + 1) * step, options=options)
    for name, values in outputs.items():
        values.append(float(result[name][-1]))
fmu.terminate()
Path("outputs.json").write_text(json.dumps(outputs))
