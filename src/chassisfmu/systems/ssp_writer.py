"""A system as an SSP 1.0 package, with the step noted as OMSimulator and libcosim read it."""

import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from chassisfmu import __version__
from chassisfmu.engine.fmu import Fmu
from chassisfmu.engine.master import Port
from chassisfmu.errors import InputError
from chassisfmu.storage import replacing
from chassisfmu.systems.system import System

_NAMESPACES = {
    "xmlns:ssc": "http://ssp-standard.org/SSP1/SystemStructureCommon",
    "xmlns:ssd": "http://ssp-standard.org/SSP1/SystemStructureDescription",
    "xmlns:ssv": "http://ssp-standard.org/SSP1/SystemStructureParameterValues",
    "xmlns:oms": "https://raw.githubusercontent.com/OpenModelica/OMSimulator/master/schema/oms.xsd",
    "xmlns:osp": "http://opensimulationplatform.com/SSP/OSPAnnotations",
}
_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_COLUMNS = 4  # of the diagram


def write_ssp(system: System, path: Path, step: float, interval: float) -> None:
    names = _plain_names(system)
    description = _description(system, names, _plain(path.stem), step, interval)
    ElementTree.indent(description)
    text = ElementTree.tostring(description, encoding="unicode")
    if found := _NOT_IN_XML.search(text):
        raise InputError(f"{path}: a name or a value holds the character {found[0]!r}, which XML cannot")
    members = {"SystemStructure.ssd": f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()}
    members |= {f"resources/{names[name]}.fmu": fmu.content for name, fmu in system.components.items()}
    with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for member, content in members.items():
            archive.writestr(zipfile.ZipInfo(member), content)  # dated 1980, so that equal content gives equal bytes


def _plain(name: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9_]", "_", name)
    return plain if plain[:1].isalpha() else f"m{plain}"


def _plain_names(system: System) -> dict[str, str]:
    """Names from another SSP may hold anything, and here they name files too."""
    names: dict[str, str] = {}
    for name in system.components:
        plain = _plain(name)
        while plain.lower() in map(str.lower, names.values()):
            plain += "_"
        names[name] = plain
    return names


def _description(system: System, names: dict[str, str], title: str, step: float, interval: float) -> Element:
    identity = {"version": "1.0", "name": title, "generationTool": f"chassisfmu {__version__}"}
    root = Element("ssd:SystemStructureDescription", _NAMESPACES | identity)
    top = SubElement(root, "ssd:System", name="system")
    elements = SubElement(top, "ssd:Elements")
    connected = list(dict.fromkeys([*system.sources, *system.sources.values()]))
    for position, (name, fmu) in enumerate(system.components.items()):
        component = _component(elements, names[name], fmu)
        _add_connectors(component, [port for port in connected if port.component == name])
        x, y = 80 * (position % _COLUMNS), -80 * (position // _COLUMNS)
        SubElement(component, "ssd:ElementGeometry", x1=str(x), y1=str(y), x2=str(x + 40), y2=str(y + 40))
        _add_values(component, {port: value for port, value in system.values.items() if port.component == name})
        if name in system.steps:
            hint = _for_libcosim(SubElement(component, "ssd:Annotations"))
            SubElement(hint, "osp:StepSizeHint", value=repr(system.steps[name]))
    if system.sources:
        _add_connections(SubElement(top, "ssd:Connections"), system, names)
    master = SubElement(_for_openmodelica(top), "oms:SimulationInformation")
    tolerances = {"absoluteTolerance": "0.0001", "relativeTolerance": "0.0001"}
    SubElement(master, "oms:FixedStepMaster", tolerances, description="oms-ma", stepSize=repr(step))

    times = {"startTime": repr(system.start_time), "stopTime": repr(system.stop_time)}
    experiment = SubElement(root, "ssd:DefaultExperiment", times)
    logging = {"resultFile": f"{title}_res.mat", "loggingInterval": f"{interval:.12g}", "bufferSize": "100"}
    SubElement(_for_openmodelica(experiment), "oms:SimulationInformation", logging)
    algorithm = SubElement(_for_libcosim(experiment[0]), "osp:Algorithm")
    SubElement(algorithm, "osp:FixedStepAlgorithm", baseStepSize=repr(step))
    return root


def _component(elements: Element, name: str, fmu: Fmu) -> Element:
    attributes = {
        "name": name,
        "description": fmu.description.description or fmu.name,
        "source": f"resources/{name}.fmu",
        "type": "application/x-fmu-sharedlibrary",
        "implementation": "CoSimulation",
    }
    return SubElement(elements, "ssd:Component", attributes)


def _add_connectors(component: Element, ports: list[Port]) -> None:
    if not ports:
        return
    connectors = SubElement(component, "ssd:Connectors")
    for side, causality in enumerate(("input", "output")):
        on_this_side = [port for port in ports if port.variable.causality == causality]
        for number, port in enumerate(on_this_side, 1):
            connector = SubElement(connectors, "ssd:Connector", name=port.variable.name, kind=causality)
            # The unit stays the FMU's. Stated here, OMSimulator would refuse rad/s from OpenModelica's own exports.
            SubElement(connector, f"ssc:{port.variable.type}")
            SubElement(connector, "ssd:ConnectorGeometry", x=str(side), y=f"{1 - number / (len(on_this_side) + 1):.3f}")


def _add_values(component: Element, values: dict[Port, float | str]) -> None:
    if not values:
        return
    binding = SubElement(SubElement(component, "ssd:ParameterBindings"), "ssd:ParameterBinding")
    inline = SubElement(SubElement(binding, "ssd:ParameterValues"), "ssv:ParameterSet", version="1.0", name="values")
    parameters = SubElement(inline, "ssv:Parameters")
    for (_, variable), value in values.items():
        if isinstance(value, str):
            text = value
        else:
            text = {"Real": repr(value), "Integer": str(int(value)), "Boolean": str(bool(value)).lower()}[variable.type]
        SubElement(SubElement(parameters, "ssv:Parameter", name=variable.name), f"ssv:{variable.type}", value=text)


def _add_connections(connections: Element, system: System, names: dict[str, str]) -> None:
    for target, source in system.sources.items():
        ends = {
            "startElement": names[source.component],
            "startConnector": source.variable.name,
            "endElement": names[target.component],
            "endConnector": target.variable.name,
        }
        if system.unit(source) != system.unit(target):  # Whatever conversion it needs is a component already.
            ends["suppressUnitConversion"] = "true"
        SubElement(connections, "ssd:Connection", ends)


def _for_libcosim(annotations: Element) -> Element:
    return SubElement(annotations, "ssc:Annotation", type="com.opensimulationplatform")


def _for_openmodelica(parent: Element) -> Element:
    annotation = SubElement(SubElement(parent, "ssd:Annotations"), "ssc:Annotation", type="org.openmodelica")
    return SubElement(annotation, "oms:Annotations")
