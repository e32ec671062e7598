"""The systems in examples/cosimulation."""

import zipfile
from pathlib import Path

import fmpy.ssp
import numpy as np
import pandas as pd
import pytest
from cosimulation import one_piece
from lxml import etree
from scipy.signal import find_peaks


@pytest.fixture(params=["shuffle", "pull_away"])
def system(request):
    return request.getfixturevalue(request.param)


def test_omsimulator_finds_no_loop_and_agrees_with_fmpy(system):
    in_fmpy, in_omsimulator = system.in_fmpy(1e-3), system.in_omsimulator()
    assert in_omsimulator["time"][-1] == pytest.approx(in_fmpy["time"][-1])
    assert one_piece.error(in_omsimulator, in_fmpy) < 1e-9


def test_error_shrinks_with_the_step(system):
    if system.name == "shuffle":
        reference = one_piece.shuffle()
    else:
        reference = one_piece.pull_away(system.folder / "native" / "FullVehicle.fmu")
    coarse, shipped, fine = (one_piece.error(system.in_fmpy(step), reference) for step in (4e-3, 1e-3, 2.5e-4))
    assert [coarse / shipped, shipped / fine] == pytest.approx([4, 4], rel=0.15)
    assert shipped < 0.015


def test_package_follows_the_ssp_schema(system):
    schema = etree.XMLSchema(file=Path(fmpy.ssp.__file__).with_name("schema") / "SystemStructureDescription.xsd")
    with zipfile.ZipFile(system.folder / f"{system.name}.ssp") as package:
        description = etree.fromstring(package.read("SystemStructure.ssd"))
        schema.assertValid(description)
        for component in description.iterfind(".//{*}Component"):
            with package.open(component.get("source")) as fmu:
                variables = fmpy.read_model_description(fmu).modelVariables
            connectors = {(port.get("name"), port.get("kind")) for port in component.iterfind(".//{*}Connector")}
            assert connectors and connectors <= {(variable.name, variable.causality) for variable in variables}


def test_shuffle_frequency_is_that_of_two_inertias_on_a_spring(shuffle):
    inertia = 1 / (1 / one_piece.ENGINE_INERTIA + 1 / one_piece.CAR_INERTIA)
    decay = one_piece.SHAFT_DAMPING / (2 * inertia)
    expected = np.sqrt(one_piece.SHAFT_RATE / inertia - decay**2)

    result = shuffle.in_fmpy(1e-3)
    peaks = result["time"][find_peaks(result["powertrain.ax"], prominence=0.5)[0]]
    assert len(peaks) > 5
    assert 2 * np.pi / np.diff(peaks).mean() == pytest.approx(expected, rel=0.003)


def test_modelica_body_on_the_imported_suspension_matches_scipy(bump):
    result = pd.read_csv(bump.folder / "bump" / "BodyOnSuspension_res.csv")
    assert one_piece.error(result, one_piece.bump()) < 1e-5
