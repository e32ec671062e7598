"""One small model, in the guises that systems need."""

import io
import re
import zipfile

import fmpy
import pytest

import chassisfmu
from chassisfmu.fmi.native import compiler
from chassisfmu.modelling import Input, Model, Output, Parameter, State


class Shaft(Model):
    """An inertia with a spring to another, a torque that passes straight through, and arrays."""

    torque = Input("N.m", "Drives the inertia")
    other_speed = Input("rad/s", "At the spring's far end")
    matrix = Input("1", "Is summed", shape=(2, 3))
    J = Parameter("kg.m2", "Inertia", default=1, min=1e-6)
    k = Parameter("N.m/rad", "Stiffness", default=0)
    c = Parameter("N.m.s/rad", "Damping", default=0)
    start = Parameter("rad/s", "Initial speed")
    speed = State("rad/s", "Speed", min=-1e4, max=1e4)
    twist = State("rad", "Twist")
    spring = Output("N.m", "Torque on the far end")
    doubled = Output("N.m", "Twice the driving torque")
    grid = Output("1", "Ten times the row plus the column", shape=(2, 3))
    total = Output("1", "The sum of the matrix, each element weighted by its column")

    def initial(self):
        self.speed = self.start + self.other_speed

    def equations(self):
        self.der.twist = self.speed - self.other_speed
        self.spring = self.k * self.twist + self.c * self.der.twist
        self.der.speed = (self.torque - self.spring) / self.J
        self.doubled = 2 * self.torque
        for row in (1, 2):
            self.grid[row, :] = [10 * row + column for column in (1, 2, 3)]
        self.total = sum(column * self.matrix[row, column] for row in (1, 2) for column in (1, 2, 3))


@pytest.fixture(scope="session")
def shaft():
    return chassisfmu.open_fmu(Shaft)


def compiled(source):
    """Returns an FMU's library. The FMI functions that the source leaves out do nothing."""
    functions = re.findall(r"#define (fmi2\w+) +fmi2FullName", (compiler.fmi_headers() / "fmi2Functions.h").read_text())
    head = '#include "fmi2FunctionTypes.h"\n#define EXPORT __attribute__((visibility("default")))\n'
    idle = [f"EXPORT int {name}(void) {{ return 0; }}" for name in sorted(set(functions)) if f"{name}(" not in source]
    return compiler.compile_shim("\n".join([head, source, *idle]).encode(), compiler.platforms(None)[0])


@pytest.fixture(scope="session")
def supplied(tmp_path_factory):
    """Returns another tool's FMU with an input u and an output y. `step` is the C code of its fmi2DoStep."""

    def make(step):
        source = f"""
            static double instances[64][3];
            static int count;
            EXPORT void *fmi2Instantiate(void) {{ return instances[count++]; }}
            EXPORT int fmi2SetReal(double *c, unsigned *r, size_t n, double *v) {{ c[0] = v[0]; return 0; }}
            EXPORT int fmi2GetReal(double *c, unsigned *r, size_t n, double *v) {{
                while (n--) v[n] = c[r[n]];
                return 0;
            }}
            EXPORT int fmi2DoStep(double *c, double time, double step, int no_rollback) {{
                double u = c[0], y = c[1], memory = c[2];
                {step}
                c[1] = y, c[2] = memory;
                return 0;
            }}"""
        description = """<fmiModelDescription fmiVersion="2.0" modelName="Supplied" guid="1">
            <CoSimulation modelIdentifier="Supplied"/>
            <ModelVariables>
                <ScalarVariable name="u" valueReference="0" causality="input"><Real start="0"/></ScalarVariable>
                <ScalarVariable name="y" valueReference="1" causality="output"><Real/></ScalarVariable>
            </ModelVariables>
            <ModelStructure><Outputs><Unknown index="2"/></Outputs></ModelStructure>
            </fmiModelDescription>"""
        path = tmp_path_factory.mktemp("supplied") / "Supplied.fmu"
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("modelDescription.xml", description)
            archive.writestr(f"binaries/{fmpy.platform}/Supplied{fmpy.sharedLibraryExtension}", compiled(source))
        return path

    return make


@pytest.fixture(scope="session")
def foreign(shaft, tmp_path_factory):
    """Returns a file with the same binary, as if from another tool, and with texts replaced in its description."""

    def make(*replacements, source=None):
        path = tmp_path_factory.mktemp("foreign") / "Shaft.fmu"
        with zipfile.ZipFile(io.BytesIO(shaft.content)) as ours, zipfile.ZipFile(path, "w") as theirs:
            description = ours.read("modelDescription.xml").decode().replace("chassisfmu", "other")
            for old, new in replacements:
                assert old in description
                description = description.replace(old, new)
            theirs.writestr("modelDescription.xml", description)
            for name in ours.namelist():
                if name.startswith("binaries/"):
                    theirs.writestr(name, compiled(source) if source else ours.read(name))
        return path

    return make
