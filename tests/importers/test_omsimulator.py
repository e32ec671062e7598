import numpy as np
from importers.cases import STEP, STEPS, STOP_TIME, at_step_ends, case_of, each_model, read_result
from tools import require

from benchmarks.omsimulator import run_lua


def check_run(fmu, case, folder, env, system="wc", tolerance=1e-6):
    require("OMSimulator")

    def set_inputs(k):
        return [f'oms_setReal("m.s.fmu.{name}", {values[k]})' for name, values in case.inputs.items()]

    calls = [
        'oms_newModel("m")',
        f'oms_addSystem("m.s", oms_system_{system})',
        f'oms_addSubModel("m.s.fmu", [[{fmu}]])',
        f'oms_setFixedStepSize("m.s", {STEP})' if system == "wc" else 'oms_setTolerance("m.s", 1e-9, 1e-9)',
        f'oms_setStopTime("m", {STOP_TIME})',
        'oms_setResultFile("m", "result.mat")',
        *(f'oms_setReal("m.s.fmu.{name}", {value})' for name, value in case.parameters.items()),
        *set_inputs(0),
        'oms_instantiate("m")',
        'oms_initialize("m")',
        *(call for k in range(STEPS) for call in (*set_inputs(k), f'oms_stepUntil("m", {(k + 1) * STEP})')),
        'oms_terminate("m")',
        'oms_delete("m")',
    ]
    log = run_lua(calls, folder, env)
    assert "warning" not in log and "error" not in log, log
    result = at_step_ends(read_result(folder / "result.mat"))
    case.check({name: np.asarray(result[f"m.s.fmu.{name}"]) for name in case.expected}, tolerance)


@each_model
def test_native_kind_in_an_empty_environment(fmus, model, tmp_path):
    check_run(fmus / "native" / f"{model}.fmu", case_of(model), tmp_path, env={})


@each_model
def test_native_kind_for_model_exchange(fmus, model, tmp_path):
    check_run(fmus / "native" / f"{model}.fmu", case_of(model), tmp_path, env={}, system="sc", tolerance=1e-4)


@each_model
def test_python_kind_by_the_documented_recipe(fmus, model, tmp_path, python_recipe):
    check_run(fmus / "python" / f"{model}.fmu", case_of(model), tmp_path, env=python_recipe)
