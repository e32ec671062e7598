"""The compiled FMUs inside Modelica models, through importFMU."""

import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from importers.cases import STEP, STEPS, STOP_TIME, at_step_ends, case_of, each_model, read_result
from tools import environment, require

# The only classes of the Modelica Standard Library that the wrapper's connectors need.
CONNECTORS = """
package Modelica package Blocks package Interfaces
  connector RealInput = input Real;
  connector RealOutput = output Real;
  connector IntegerOutput = output Integer;
end Interfaces; end Blocks; end Modelica;
"""


def omc(script, folder):
    command = [require("omc"), script]
    return subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True, timeout=300)


def in_modelica(name):
    return "fmu." + re.sub(r"[][,.]", "_", name)


def rig(model, case):
    """A model that connects a stepped source to each input."""
    parameters = ", ".join(f"{in_modelica(name)[4:]} = {value}" for name, value in case.parameters.items())
    sources = [
        f"Source u{i}(values = {{{', '.join(map(str, values))}}}, k = k);"
        for i, values in enumerate(case.inputs.values())
    ]
    connections = [f"connect(u{i}.y, {in_modelica(name)});" for i, name in enumerate(case.inputs)]
    return f"""
    model Rig
      block Source
        constant Real values[{STEPS}];
        input Integer k;
        Modelica.Blocks.Interfaces.RealOutput y = values[k];
      end Source;
      Integer k(start = 1, fixed = true);
      {model}_me_FMU fmu({parameters});
      {" ".join(sources)}
    equation
      when sample({STEP}, {STEP}) then k = min(pre(k) + 1, {STEPS}); end when;
      {" ".join(connections)}
    end Rig;
    """


def simulate_rig(fmus, model, case, tmp_path):
    (tmp_path / "models.mo").write_text(CONNECTORS + rig(model, case))
    (tmp_path / "run.mos").write_text(f"""
        setCommandLineOptions("--allowNonStandardModelica=reinitInAlgorithms");
        loadFile("models.mo");
        loadFile(importFMU("{(fmus / "native" / model).as_posix()}.fmu"));
        getErrorString();
        simulate(Rig, stopTime={STOP_TIME}, numberOfIntervals={STEPS}, tolerance=1e-9);
        getErrorString();
    """)
    log = omc("run.mos", tmp_path).stdout
    assert "The simulation finished successfully" in log and "error" not in log.lower(), log
    return at_step_ends(read_result(tmp_path / "Rig_res.mat"))


@each_model
def test_connected_inside_a_modelica_model(fmus, model, tmp_path):
    case = case_of(model)
    result = simulate_rig(fmus, model, case, tmp_path)
    case.check({name: result[in_modelica(name)] for name in case.expected}, 1e-5)


def test_switches_and_constants_arrive_whole(fmus, tmp_path):
    """omc garbles Booleans without a message, which is why the FMU has Integers in their place."""
    case = case_of("MappedSuspension")
    inputs = {name: np.zeros(STEPS) for name in case.inputs}
    leaves_the_table = np.arange(STEPS) % 2
    inputs |= {"VehP[3,3]": np.full(STEPS, 0.02), "VehP[3,4]": np.full(STEPS, -0.02), "WhlVz[1]": 9 * leaves_the_table}
    case = replace(case, parameters={"AntiSwayEnByAxl[2]": 1}, inputs=inputs)
    result = simulate_rig(fmus, "MappedSuspension", case, tmp_path)

    springs, bar = 2 * 0.02 * 28e3, 4286.09 + 4284.00
    assert result["fmu.WhlF_3_3_"] - result["fmu.WhlF_3_4_"] == pytest.approx(springs + bar, abs=0.01)
    assert (result["fmu.OutOfRange"] == leaves_the_table).all()
    constants = ["NumAxl", "NumTracksByAxl[2]", "StrgEnByAxl[1]", "StrgEnByAxl[2]", "f_susp_dz_bp[1]"]
    assert [result[in_modelica(name)][-1] for name in constants] == [2, 2, 1, 0, -0.15]


def test_the_newcomers_script(fmus, tmp_path, pytestconfig):
    folder = "examples/openmodelica"
    shutil.copytree(pytestconfig.rootpath / folder, tmp_path / folder, ignore=shutil.ignore_patterns("output"))
    too_early = omc(f"{folder}/half_car.mos", tmp_path)
    assert too_early.returncode == 1 and "build the FMUs" in too_early.stdout

    shutil.copytree(fmus, tmp_path / "fmus")
    done = omc(f"{folder}/half_car.mos", tmp_path)
    assert done.returncode == 0, done.stdout
    # The values of the Simulink original's run.
    printed = [float(number) for number in re.findall(r"s: (\S+)", done.stdout)]
    assert printed == pytest.approx([1.25369e-3, -0.1315672], rel=1e-5)
