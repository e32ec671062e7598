"""Reading others' SSPs by the standard's rules, and refusing harmful ones."""

import io
import math
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chassisfmu import ChassisError, InputError, cosimulate
from chassisfmu.systems import ssp_package
from chassisfmu.systems.ssp_reader import read_ssp

pytestmark = pytest.mark.filterwarnings("ignore:.*neither connected nor set")


# A subsystem, a connection written backwards, a transformation, and values at two levels, from a file and mapped.
NESTED = """<SystemStructureDescription xmlns="http://ssp-standard.org/SSP1/SystemStructureDescription" version="1.0">
<System name="top">
  <ParameterBindings>
    <ParameterBinding source="resources/values.ssv" prefix="source."/>
    <ParameterBinding>
      <ParameterValues><ParameterSet><Parameters>
        <Parameter name="drive"><Real value="2"/></Parameter>
        <Parameter name="unknown"><Boolean value="true"/></Parameter>
      </Parameters></ParameterSet></ParameterValues>
      <ParameterMapping><ParameterMapping>
        <MappingEntry source="drive" target="inner.push"><LinearTransformation factor="3"/></MappingEntry>
      </ParameterMapping></ParameterMapping>
    </ParameterBinding>
  </ParameterBindings>
  <Elements>
    <Component name="source" source="resources/my%20shaft.fmu">
      <Connectors><Connector name="speed" kind="output"/></Connectors>
      <ParameterBindings><ParameterBinding><ParameterValues><ParameterSet><Parameters>
        <Parameter name="start"><Real value="99"/></Parameter>
      </Parameters></ParameterSet></ParameterValues></ParameterBinding></ParameterBindings>
    </Component>
    <System name="inner">
      <Connectors>
        <Connector name="in" kind="input"><Real unit="rpm"/></Connector>
        <Connector name="push" kind="input"/>
      </Connectors>
      <Elements>
        <Component name="sink" source="./resources/my shaft.fmu">
          <Connectors><Connector name="other_speed" kind="input"/><Connector name="torque" kind="input"/></Connectors>
        </Component>
      </Elements>
      <Connections>
        <Connection startConnector="in" endElement="sink" endConnector="other_speed"/>
        <Connection startConnector="push" endElement="sink" endConnector="torque"/>
      </Connections>
    </System>
  </Elements>
  <Connections>
    <Connection startElement="inner" startConnector="in" endElement="source" endConnector="speed">
      <LinearTransformation factor="2" offset="30"/>
    </Connection>
  </Connections>
</System>
<DefaultExperiment startTime="5" stopTime="5.5"/>
</SystemStructureDescription>"""
VALUES = """<ParameterSet>
<Parameters><Parameter name="start"><Real value="1" unit="turns"/></Parameter></Parameters>
<Units><Unit name="turns"><BaseUnit rad="1" s="-1" factor="6.283185307179586"/></Unit></Units>
</ParameterSet>"""


def pack(path, fmu, description=NESTED):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("SystemStructure.ssd", description)
        archive.writestr("resources/values.ssv", VALUES)
        archive.writestr("resources/my shaft.fmu", fmu, zipfile.ZIP_STORED)
    return path


def test_a_nested_ssp_runs_by_the_standard_and_survives_being_written(shaft, tmp_path):
    with pytest.warns(UserWarning, match="leaves out unknown"):
        result = cosimulate(pack(tmp_path / "a.ssp", shaft.content), step=0.1, ssp=tmp_path / "b.ssp")
    assert result.time[[0, -1]] == pytest.approx([5, 5.5])
    start = (2 * 60 + 30) * math.pi / 30
    assert result["inner.sink.speed"][[0, -1]] == pytest.approx([start, start + 3 * 2 * 0.5])
    assert (cosimulate(tmp_path / "b.ssp", step=0.1)["inner_sink.speed"] == result["inner.sink.speed"]).all()
    with pytest.raises(InputError, match="one of this command's inputs"):
        cosimulate(tmp_path / "b.ssp", ssp=tmp_path / "b.ssp")

    zipfile.ZipFile(tmp_path / "b.ssp").extractall(tmp_path / "unpacked")
    bare = cosimulate(tmp_path / "unpacked" / "SystemStructure.ssd", step=0.1)
    assert (bare["inner_sink.speed"] == result["inner.sink.speed"]).all()


def test_names_and_descriptions_stay_text(foreign, shaft, tmp_path):
    hostile = "a&quot;/&gt;&lt;b &amp; ]]&gt;"
    fmu = foreign(('name="spring"', f'name="{hostile}"'), ("An inertia", hostile))
    cosimulate({"a": fmu, "b": shaft}, ['a.a"/><b & ]]> -> b.torque'], stop_time=0.01, ssp=tmp_path / "<&>.ssp")
    assert [str(port) for port in read_ssp(tmp_path / "<&>.ssp").sources.values()] == ['a.a"/><b & ]]>']


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("resources/values.ssv", "../values.ssv", "leads out of the SSP"),
        ("resources/values.ssv", "resources/%2e%2e/..\\values.ssv", "leads out of the SSP"),
        ("resources/values.ssv", "file:///values.ssv", "leads out of the SSP"),
        ("resources/values.ssv", "/values.ssv", "leads out of the SSP"),
        ("resources/values.ssv", "other.ssv", "is not in the SSP"),
        ("<SystemStructureDescription ", '<!DOCTYPE a [<!ENTITY b "c">]><SystemStructureDescription ', "DOCTYPE"),
        ('<System name="inner">', '<SignalDictionaryReference name="bus"/><System name="inner">', "bus is no FMU"),
        ('<LinearTransformation factor="2" offset="30"/>', "<IntegerMappingTransformation/>", "not supported"),
        ('unit="rpm"', 'unit="kg"', "is in kg, and gets a value in rad/s"),
        ('<Connector name="speed"', '<Connector name="sped"', "line 17: source has no variable 'sped'"),
        ('factor="2"', 'factor="two"', "no finite number"),
        ("<Elements>", "<Elements>" + '<System name="a"><Elements>' * 11 + "</Elements></System>" * 11, "levels"),
        ("</System>", " " * 10_000_000 + "</System>", "bytes are more than the limit"),
    ],
    ids=range(13),
)
def test_what_cannot_be_run_is_refused(shaft, tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read_ssp(pack(tmp_path / "a.ssp", shaft.content, NESTED.replace(old, new, 1)))


def test_an_fmu_that_unpacks_past_the_limit_is_refused_unopened(shaft, tmp_path, monkeypatch):
    bomb = io.BytesIO(shaft.content)
    with zipfile.ZipFile(bomb, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("resources/zeros", bytes(5_000_000))
    monkeypatch.setattr(ssp_package, "MAX_UNPACKED_BYTES", 4_000_000)
    with pytest.raises(InputError, match="unpacked bytes are more than the limit"):
        read_ssp(pack(tmp_path / "a.ssp", bomb.getvalue()))


@settings(max_examples=25)
@given(st.randoms(use_true_random=False))
def test_a_damaged_description_gives_a_message(shaft, tmp_path_factory, random):
    pieces = NESTED.split('"')
    for _ in range(random.randint(1, 3)):
        words = [random.choice(pieces[1::2]), "", "nan", "1e308", "-1", "inner", "a[", "output", "parameter"]
        pieces[random.randrange(1, len(pieces), 2)] = random.choice(words)
    path = pack(tmp_path_factory.getbasetemp() / "damaged.ssp", shaft.content, '"'.join(pieces))
    with suppress(ChassisError):
        assert len(read_ssp(path).components) >= 2
