"""Which of an SSP's values reach which variable, and in which unit."""

import math
import shutil
import zipfile

import pytest

from chassisfmu import InputError, SimulationError, cosimulate, simulate
from chassisfmu.systems.ssp_reader import read_ssp

pytestmark = pytest.mark.filterwarnings("ignore:.*neither connected nor set")


def binding(mapping=None, **values):
    parameters = "".join(f'<Parameter name="{name}">{typed}</Parameter>' for name, typed in values.items())
    mapped = (
        ""
        if mapping is None
        else f"<ParameterMapping><ParameterMapping>{mapping}</ParameterMapping></ParameterMapping>"
    )
    return (
        "<ParameterBindings><ParameterBinding><ParameterValues><ParameterSet>"
        f"<Parameters>{parameters}</Parameters></ParameterSet></ParameterValues>{mapped}</ParameterBinding></ParameterBindings>"
    )


def component(name, content="", **kinds):
    connectors = "".join(f'<Connector name="{connector}" kind="{kind}"/>' for connector, kind in kinds.items())
    return f'<Component name="{name}" source="Shaft.fmu"><Connectors>{connectors}</Connectors>{content}</Component>'


def connection(start, end, content=""):
    ends = "".join(
        f' {side}Connector="{name.rpartition(".")[2]}"' + (f' {side}Element="{name.partition(".")[0]}"' * ("." in name))
        for side, name in (("start", start), ("end", end))
    )
    return f"<Connection{ends}>{content}</Connection>"


@pytest.fixture
def ssd(foreign, tmp_path):
    def write(elements, connections="", top="", version="2.0", edits=()):
        shutil.copy(foreign(*edits), tmp_path)
        (tmp_path / "a.ssd").write_text(
            f'<SystemStructureDescription version="{version}"><System name="top">{top}<Elements>{elements}</Elements>'
            f'<Connections>{connections}</Connections></System><DefaultExperiment stopTime="0.002"/>'
            "</SystemStructureDescription>"
        )
        return tmp_path / "a.ssd"

    return write


@pytest.mark.parametrize(("mapping", "start"), [('<MappingEntry source="fast" target="start"/>', 21), ("", 0)])
def test_with_a_mapping_only_what_is_mapped_applies(ssd, mapping, start):
    values = binding(mapping, fast='<Real value="21"/>', start='<Real value="14"/>')
    with pytest.warns(UserWarning, match="leaves out .*start; only what is mapped"):
        assert cosimulate(ssd(component("a", values)))["a.speed"][0] == start


@pytest.mark.parametrize("real", ["Real", "Float64", "Float32"])
def test_each_real_type_has_its_unit(ssd, real):
    border = f'<Connectors><Connector name="n" kind="input"><{real} unit="rpm"/></Connector></Connectors>'
    own = binding(start=f'<{real} value="180" unit="deg/s"/>')
    path = ssd(
        component("a", own, other_speed="input"),
        connection("n", "a.other_speed"),
        border + binding(n='<UInt8 value="60"/>'),
    )
    assert cosimulate(path)["a.speed"][0] == pytest.approx(math.pi + 2 * math.pi)


@pytest.mark.parametrize("typed", ['<Enumeration value="Sport"/>', '<Binary value="00"/>', "<Int8><Dimension/></Int8>"])
def test_a_value_of_any_type_that_matches_no_variable_is_ignored(ssd, typed):
    with pytest.warns(UserWarning, match="a.mode, which matches no variable"):
        assert cosimulate(ssd(component("a", binding(mode=typed, start='<Real value="3"/>'))))["a.speed"][0] == 3


def test_an_enumerations_item_has_the_number_of_the_variables_type(ssd):
    items = '<Item name="Eco" value="4"/><Item name="Sport" value="7"/>'
    edits = [
        (
            "<ModelVariables>",
            f'<TypeDefinitions><SimpleType name="Mode"><Enumeration>{items}</Enumeration>'
            "</SimpleType></TypeDefinitions><ModelVariables>",
        ),
        (
            "</ModelVariables>",
            '<ScalarVariable name="mode" valueReference="999" causality="parameter" variability="fixed">'
            '<Enumeration declaredType="Mode" start="4"/></ScalarVariable></ModelVariables>',
        ),
    ]
    for typed in ('<Enumeration value="Sport"/>', '<Enumeration><Value value="Sport"/></Enumeration>'):
        assert list(read_ssp(ssd(component("a", binding(mode=typed)), edits=edits)).values.values()) == [7]
    with pytest.raises(InputError, match=r"a\.mode has no item 'Sprot'; did you mean Sport"):
        read_ssp(ssd(component("a", binding(mode='<Enumeration value="Sprot"/>')), edits=edits))


def test_a_value_goes_to_every_variable_of_its_name(ssd):
    path = ssd(
        component("a") + component("a.b"),
        top=binding(**{"a.b.start": '<Real value="5"/>'}),
        edits=[('name="k"', 'name="b.start"')],
    )
    assert {(port.component, value) for port, value in read_ssp(path).values.items()} == {("a", 5), ("a.b", 5)}


def as_calculated(shaft):
    """Return the edit that gives the parameter `start` an alias, as if that were calculated from it."""
    alias = (
        f'<ScalarVariable name="copy" valueReference="{shaft.variables["start"].reference}" '
        'causality="calculatedParameter" variability="fixed"><Real unit="rad/s"/></ScalarVariable>'
    )
    return [("</ModelVariables>", f"{alias}</ModelVariables>")]


@pytest.mark.parametrize("kind", ["calculatedParameter", "constant"])
def test_calculated_parameters_pass_down_a_chain_to_parameters_and_inputs(ssd, shaft, tmp_path, kind):
    path = ssd(
        "".join(component(name, copy=kind, start="parameter", other_speed="input") for name in "cba"),
        connection("b.copy", "c.other_speed") + connection("b.start", "a.copy", '<LinearTransformation factor="2"/>'),
        edits=as_calculated(shaft),
    )
    for result in (cosimulate(path, parameters={"a.start": 3}, ssp=tmp_path / "b.ssp"), cosimulate(tmp_path / "b.ssp")):
        assert [result[f"{name}.speed"][0] for name in "abc"] == [3, 6, 6]
    with pytest.raises(InputError, match=r"b\.start: is connected"):
        cosimulate(path, parameters={"b.start": 3})


def test_a_parameter_that_is_calculated_from_itself_is_refused(ssd, shaft):
    path = ssd(
        component("a", copy="calculatedParameter", start="parameter"),
        connection("a.copy", "a.start", '<LinearTransformation offset="1"/>'),
        edits=as_calculated(shaft),
    )
    with pytest.raises(SimulationError, match=r"a\.start: these are calculated from each other"):
        cosimulate(path)


def test_a_connectors_unit_that_its_fmu_overrules_is_named(ssd):
    stated = component("a", speed="output").replace('kind="output"/>', 'kind="output"><Real unit="rpm"/></Connector>')
    assert read_ssp(ssd(stated)).remarks == ["the SSP has a.speed in rpm; its FMU's rad/s holds"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"version": "3.0"}, "is of SSP 3.0"),
        ({"top": binding(**{"a.start": '<Enumeration value="Eco"/>'})}, "a.start is Real"),
        ({"top": binding(**{"a.start": '<Binary value="00"/>'})}, "takes only a number"),
        ({"top": binding(**{"a.start": '<Float64 value="1"/><Dimension size="1"/>'})}, "is an array"),
        ({"connections": connection("a.speed", "a.torque").replace(">", ' startIndices="1">', 1)}, "array connectors"),
    ],
)
def test_what_is_not_supported_is_named(ssd, arguments, message):
    with pytest.raises(InputError, match=message):
        read_ssp(ssd(component("a", speed="output", torque="input"), **arguments))


FMI_3 = """<fmiModelDescription fmiVersion="3.0" modelName="Motor" instantiationToken="x">
<CoSimulation modelIdentifier="Motor"/>
<ModelVariables><Float64 name="time" valueReference="0" causality="independent"/></ModelVariables>
<ModelStructure/></fmiModelDescription>"""
FMI_1 = """<fmiModelDescription fmiVersion="1.0" modelName="Motor" modelIdentifier="Motor" guid="x"
numberOfContinuousStates="0" numberOfEventIndicators="0"><ModelVariables/></fmiModelDescription>"""


@pytest.mark.parametrize(("version", "description"), [("3.0", FMI_3), ("1.0", FMI_1)], ids=["3.0", "1.0"])
def test_another_version_of_fmi_is_named(ssd, tmp_path, version, description):
    system, fmu = ssd(component("a")), tmp_path / "Shaft.fmu"
    with zipfile.ZipFile(fmu, "w") as archive:
        archive.writestr("modelDescription.xml", description)
    for run in (lambda: cosimulate(system), lambda: cosimulate({"a": fmu}), lambda: simulate(fmu)):
        with pytest.raises(InputError, match=f"Motor is an FMI {version} FMU, and only FMI 2.0"):
            run()
