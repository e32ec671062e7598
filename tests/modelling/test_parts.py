"""Models made of models."""

import math
import textwrap

import fmpy
import numpy as np
import pytest
from driver import Instance, run_held, run_python
from fmpy.validation import validate_fmu
from joblib.externals.loky.backend import reduction
from scipy.linalg import expm

import chassisfmu
from chassisfmu.errors import InputError
from chassisfmu.modelling import Breakpoints, Constant, Input, Model, Output, Parameter, Part, State, Table
from chassisfmu.modelling.configuration import configure
from chassisfmu.models import MODELS
from chassisfmu.tracing.evaluation import Evaluator
from chassisfmu.tracing.kernels import Trace


class Spring(Model):
    stretch = Input("m", "Stretch")
    preload = Input("N", "Preload", default=0, optional=True)
    k = Parameter("N/m", "Rate", default=100, min=0)
    force = Output("N", "Force")
    energy = Output("J", "Energy", internal=True)

    def equations(self):
        self.force = self.k * self.stretch + self.preload
        self.energy = self.k * self.stretch**2 / 2


class MappedSpring(Spring):
    points = Breakpoints("m", "Stretches", default=[-1, 0, 1])
    curve = Table("N", "Force", axes="points", channels="force", default=[-50, 0, 400])

    def equations(self):
        self.force = self.curve(self.stretch).force
        self.energy = 0


class Hanger(Model):
    """A mass on a spring, which starts at rest under its weight and a load."""

    load = Input("N", "Load")
    m = Parameter("kg", "Mass", default=2, min=0.1)
    g = Parameter("m/s2", "Gravity", default=1)
    x = State("m", "Position")
    v = State("m/s", "Velocity")
    spring = Part({"linear": Spring, "mapped": MappedSpring}, prefix="spring_")

    def initial(self):
        self.settle(["x"], ["v"])

    def equations(self):
        self.der.v = self.g + (self.load - self.spring.force) / self.m
        self.der.x = self.v
        self.spring.stretch = self.x


class Row(Model):
    """Three masses, each joined to the next."""

    push = Input("N", "Load on the first")
    g = Parameter("m/s2", "Gravity", default=10)
    hanger = Part(Hanger, each=3, groups=(1, 2, 1), values={"m": [1, 4]}, shares={"g": "g"})
    link = Part(Spring, each=2, groups=(1, 1), prefix="link_", values={"k": 30})
    energy = Output("J", "Energy in the links")

    def equations(self):
        first, second, third = self.hanger
        self.link[1].stretch, self.link[2].stretch = second.x - first.x, third.x - second.x
        first.load = self.push + self.link_force[1]
        second.load = self.link[2].force - self.link[1].force
        third.load = -self.link[2].force
        self.energy = sum(link.energy for link in self.link)


class Chain(Row):
    def initial(self):
        self.settle(["hanger.x"], ["hanger.v"])


MASSES = np.array([1, 4, 1])
STIFFNESS = 100 * np.eye(3) + 30 * np.array([[1, -1, 0], [-1, 2, -1], [0, -1, 1]])


def test_joined_parts_move_as_the_closed_form(tmp_path, kind):
    (path,) = chassisfmu.build(Chain, kind=kind, out=tmp_path)
    assert validate_fmu(str(path)) == []
    before, after = (np.linalg.solve(STIFFNESS, 10 * MASSES + [push, 0, 0]) for push in (0, 5))
    system = np.block([[np.zeros((3, 3)), np.eye(3)], [-STIFFNESS / MASSES[:, None], np.zeros((3, 3))]])
    expected = after + (expm(system) @ np.r_[before - after, 0, 0, 0])[:3]
    names = [f"hanger.x[{i}]" for i in (1, 2, 3)]
    with Instance(path) as instance:
        assert instance.start().get(names) == pytest.approx(before)
        instance.set({"push": 5})
        instance.step(1.0)
        assert instance.get(names) == pytest.approx(expected)
        assert instance["energy"] == pytest.approx(15 * np.sum(np.diff(expected) ** 2))


def test_the_host_shows_its_parts_variables_with_exact_dependencies(tmp_path):
    (path,) = chassisfmu.build(Chain, kind="python", out=tmp_path)
    description = fmpy.read_model_description(path)
    starts = {v.name: float(v.start) for v in description.modelVariables if v.start is not None}
    assert starts == {
        "push": 0,
        "g": 10,
        "hanger.m[1]": 1,
        "hanger.m[2]": 4,
        "link_k[1]": 30,
        "hanger.spring_k[1]": 100,
        "hanger.spring_k[2]": 100,
    }
    outputs = {found.variable.name: [v.name for v in found.dependencies] for found in description.outputs}
    assert outputs["link_force[2]"] == ["hanger.x[2]", "hanger.x[3]"]
    assert not [name for name in outputs if name.startswith("link_energy")]


def test_an_option_chooses_the_part_and_its_tables(tmp_path, kind):
    values = {"hanger.spring": "Mapped", "link_k": 0, "hanger.spring_points": [0, 2], "hanger.spring_curve": [0, 400]}
    (path,) = chassisfmu.build(configure(Chain, values), kind=kind, out=tmp_path)
    result = run_held(path, [0.1])
    assert [result[f"hanger.x[{i}]"][0] for i in (1, 2, 3)] == pytest.approx(10 * MASSES / 200)


def test_a_subclass_sets_its_parts_defaults_and_may_bring_its_own_part():
    class Cubic(Spring):
        def equations(self):
            self.force, self.energy = self.k * self.stretch**3, 0

    class Mine(Hanger):
        spring = Cubic
        spring_k = 16

    assert Evaluator(configure(Mine)).initial()["x"] == pytest.approx(0.5)


def test_an_option_may_leave_a_part_out():
    class Host(Model):
        helper = Part({"none": None, "spring": Spring}, values={"preload": 7})
        y = Output("N", "Force")

        def equations(self):
            if self.helper:
                self.helper.stretch = 1
            self.y = self.helper.force if self.helper else -1

    assert [Evaluator(configure(Host, {"helper": word})).results()["y"] for word in ("none", "spring")] == [-1, 107]


def test_a_subclass_leaves_a_part_out_with_none():
    class Host(Model):
        helper = Part(Spring, inputs="stretch")

    class Bare(Host):
        helper = None

    assert ("helper.k" in Host.declarations(), "helper.k" in Bare.declarations()) == (True, False)


def test_a_part_settles_on_inputs_that_follow_from_its_own_states():
    class Host(Model):
        hanger = Part(Hanger)

        def equations(self):
            self.hanger.load = -100 * self.hanger.x

    assert Evaluator(configure(Host)).initial()["hanger.x"] == pytest.approx(2 / 200)


def test_the_evaluator_takes_arrays_of_cases_and_other_tables():
    evaluator = Evaluator(configure(Hanger, {"spring": "mapped"}))
    assert evaluator.results(x=np.array([-2, 0.5, 2]))["der(v)"] == pytest.approx(1 - np.array([-100, 200, 800]) / 2)
    assert evaluator.initial(load=np.array([-27, 198]))["x"] == pytest.approx([-0.5, 0.5])
    other = configure(Hanger, {"spring": "mapped", "m": 3, "spring_points": [0, 1], "spring_curve": [0, 6]})
    assert evaluator.initial(other)["x"] == pytest.approx(0.5)


def test_a_repeated_part_stays_visible_in_the_graph():
    trace = Trace(configure(Row))
    assert {len(found.nodes) for found in trace.repeated if found.operation == "mul"} == {2, 3}


def test_a_host_takes_the_solver_settings_that_it_does_not_state_from_its_parts():
    class Rough(Spring):
        relative_tolerance, max_substep = 1e-4, 0.1

    class Host(Model):
        max_substep = 0.5
        rough, fine = Part(Rough), Part(Spring)

    assert (Host.relative_tolerance, Host.absolute_tolerance, Host.max_substep) == (1e-4, 1e-13, 0.5)

    class Quick(Spring):
        max_substep = 1e-5

    class Base(Model):
        rough = Part(Rough)

    class Derived(Base):
        quick = Part(Quick)

    assert (Base.max_substep, Derived.max_substep, Derived.relative_tolerance) == (0.1, 1e-5, 1e-4)


def test_a_long_axis_stays_out_of_the_model_description(tmp_path):
    points = np.linspace(0, 2000, 80_001)
    (path,) = chassisfmu.build(
        configure(MappedSpring, {"points": points, "curve": np.sin(points)}), kind="python", out=tmp_path
    )
    assert len(fmpy.read_model_description(path).modelVariables) == 5
    with Instance(path) as instance:
        assert instance.start({"stretch": 1500})["force"] == pytest.approx(math.sin(1500))


def test_a_new_default_may_stand_above_its_part():
    class Host(Model):
        k = 5
        spring = Part(Spring, prefix="", inputs=["stretch"])

    assert Evaluator(configure(Host)).results(stretch=2)["force"] == 10


def test_a_shared_parameter_keeps_within_the_parts_limits():
    class Host(Model):
        rates = Parameter("N/m", "Of each pair", default=[1, 2], shape=2)
        spring = Part(Spring, each=4, groups=(1, 1, 2, 2), inputs=["stretch"], shares={"k": "rates"})

    assert list(Evaluator(configure(Host)).results(**{"spring.stretch": 1})["spring.force"]) == [1, 1, 2, 2]
    with pytest.raises(InputError, match=r"rates\[2\] = -2: must be at least 0"):
        configure(Host, {"rates": [1, -2]})


@pytest.mark.parametrize(
    ("own", "shared", "copies", "advice"),
    [
        (Parameter("1", "A"), Parameter("1", "B", shape=2), {}, r"shape \(2,\), and a takes \(\)$"),
        (Parameter("1", "A"), Parameter("1", "B", shape=3), {"each": 3, "groups": (1, 1, 2)}, r"takes \(\) or \(2,\)"),
        (Constant("1", "A", type="Integer"), Constant("1", "B", type="Integer", shape=2), {"each": 2}, r"takes \(\)$"),
        (Constant("1", "A", type="Integer"), Parameter("1", "B", type="Integer"), {}, "both be a Constant"),
    ],
)
def test_a_shared_parameter_that_does_not_fit_is_refused(own, shared, copies, advice):
    class Inner(Model):
        a = own

    class Host(Model):
        b = shared
        inner = Part(Inner, shares={"a": "b"}, **copies)

    with pytest.raises(InputError, match=advice):
        configure(Host)


def test_a_configuration_may_bring_its_own_part(monkeypatch):
    monkeypatch.setitem(MODELS, "Hanger", Hanger)  # A shipped model's code is cached, but not with another's part.
    for power in (1, 3):

        class Own(Spring):
            exponent = power

            def equations(self):
                self.force, self.energy = self.stretch**self.exponent + self.stretch, 0

        (x,) = chassisfmu.simulate(configure(Hanger, {"spring": Own, "load": 8}), 0)["x"]
        assert x**power + x == pytest.approx(10)


def test_a_class_that_is_sent_to_a_worker_keeps_its_order():
    class Own(Model):
        z, a = Output("1", "Z"), Output("1", "A")

    script = "import pickle; print(list(pickle.loads(bytes.fromhex(sys.argv[1])).declarations()))"
    assert run_python(script, bytes(reduction.dumps(Own)).hex()).stdout.strip() == "['z', 'a']"


HOST = """
from chassisfmu.modelling import *

class Gain(Model):
    u = Input("1", "In")
    v = Input("1", "Two", shape=2, optional=True)
    k = Parameter("1", "Gain")
    y = Output("1", "Out")
    def equations(self):
        self.y = self.k * self.u

class Host(Model):
    k = Parameter("m", "Length")
    a = Part(Gain)
    {part}
    def equations(self):
        self.a.u = self.b.y
        {line}
"""


@pytest.mark.parametrize(
    ("part", "line", "place", "advice"),
    [
        ("b = Part(Gain)", "self.b.u = self.a.y", 18, "loop: b.u -> b.y -> a.u -> a.y -> b.u. Break it with a State"),
        ("b = Part(Gain)", "pass", 15, "Write self.b.u = ... in Host.equations, or pass the part inputs=['u']"),
        ("b = Part(Gain)", "self.b.u = [1, 2]", 18, "b.u takes one number or signal, but the value has 2"),
        ("b = Part(Gain)", "self.b.v = [1, 2, 3]", 18, "b.v has the shape (2,), but the value has (3,)"),
        ("b = Part(Gain)", "self.b.U = 1", 18, "assigns b.U, which is no variable; did you mean u?"),
        ("b = Part(Gain)", "self.b.y = 1", 18, "assigns b.y, which the part itself computes"),
        ("b = Part(Gain)", "self.b.k = 1", 18, "give it in the part's values= or shares="),
        ("b = Part(Gain, inputs='u')", "self.b.u = 1", 18, "take it out of the part's inputs="),
        ("b = Part(Gain, each=2)", "pass", 17, "name the copy, as in self.b[1].y"),
        ("b = Part(Gain, prefix='')", "pass", 15, 'prefix="b_", or make the two one with shares={"k": "k"}'),
        ("b = Part(Gain, shares={'k': 'k'})", "pass", 15, "k is a Real in 1, and k a Real in m"),
        ("b = Part(Gain, shares={'k': 'K'})", "pass", 15, "no parameter of the host; did you mean k?"),
        ("b = Part(Gain, inputs=['U'])", "pass", 15, "did you mean u?"),
        ("b = Part(Gain(instance_name='b'))", "pass", 15, "Part takes a model's class"),
        ("b = Part(Gain, values={'v': 'high'})", "pass", 15, "v = 'high': must be one number"),
        ("b = Part(Gain, values={'y': 1})", "pass", 15, "values names y"),
        ("b = Part(Gain, prefix='b 2')", "pass", 15, "it begins a name"),
        ("b = Part(Gain, each=2, groups=[0, 1])", "pass", 15, "number each copy's group from 1"),
    ],
)
def test_a_mistake_in_wiring_is_refused_with_its_line_and_what_to_write(tmp_path, part, line, place, advice):
    (tmp_path / "host.py").write_text(textwrap.dedent(HOST.format(part=part, line=line)))
    with pytest.raises(InputError) as failure:
        chassisfmu.build(tmp_path / "host.py", kind="python", out=tmp_path, models=["Host"])
    assert f"host.py, line {place}:" in str(failure.value)
    assert advice in str(failure.value)
