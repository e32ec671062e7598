"""Each type of suspension as data: its moving parts, and the links that close its loops.

Points are named as in the vehicle file, and lie on the left. `right_NAME` is the mirror image of NAME.
Two parts are always there: `body`, and `rack`, which slides sideways in it.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

RIGHT = "right_"
ROCKER_POINTS = ("rod_outer", "rod_rocker", "rocker_pivot", "rocker_axis")
KNUCKLE_POINTS = ("kingpin_upper", "kingpin_lower", "tie_outer", "drag_inner", "drag_outer")
LEAST_AXLE_LINKS, MOST_AXLE_LINKS = 4, 8


class End(NamedTuple):
    """A point that is fixed in a part."""

    part: str
    point: str


class Joint(NamedTuple):
    """Hangs a part on its parent at a point. An axis leads from there to `towards`, or else to the right."""

    part: str
    kind: Literal["free", "ball", "hinge", "cylinder", "strut"]
    at: str
    towards: str | None = None
    parent: str = "body"


class Link(NamedTuple):
    """A rod between two ball joints."""

    name: str
    inner: End
    outer: End
    can_stretch: bool = False  # if the links are more than the parts can follow


class Follower(NamedTuple):
    """A part that only carries something. It swings with `outer` about one or two points of the body."""

    part: str
    inner: tuple[str, ...]
    outer: End


@dataclass(frozen=True)
class Topology:
    """One wheel's linkage, or the whole axle's if its wheels are coupled."""

    joints: tuple[Joint, ...]
    links: tuple[Link, ...] = ()
    followers: tuple[Follower, ...] = ()
    balls: tuple[End, ...] = ()  # where a part meets the body again
    carriers: tuple[str, ...] = ("upright",)  # for each wheel
    spring_on: tuple[str, ...] = ("upright",)
    damper_on: tuple[str, ...] = ("upright",)

    @property
    def parts(self) -> list[str]:
        return [joint.part for joint in self.joints] + [follower.part for follower in self.followers]

    @property
    def has_rack(self) -> bool:
        return any(link.inner.part == "rack" for link in self.links)

    @property
    def centres(self) -> list[End]:
        return _per_wheel(self.carriers, "wheel_centre")

    def ends_of(self, component: str) -> list[tuple[End, End]]:
        """Return the two ends of each "spring" or "damper"."""
        holders = self.spring_on if component == "spring" else self.damper_on
        on_body = _per_wheel(("body",) * len(holders), f"{component}_body")
        return list(zip(on_body, _per_wheel(holders, f"{component}_wheel"), strict=True))

    @property
    def points(self) -> list[str]:
        """The names of all the points that it needs."""
        ends = [*self.centres, *self.balls, *(end for link in self.links for end in (link.inner, link.outer))]
        ends += [end for component in ("spring", "damper") for pair in self.ends_of(component) for end in pair]
        on_axes = [point for joint in self.joints for point in (joint.at, joint.towards) if point]
        return list(dict.fromkeys([*(end.point for end in ends), *on_axes]))


def _per_wheel(parts: tuple[str, ...], point: str) -> list[End]:
    return [End(part, side + point) for part, side in zip(parts, ("", RIGHT), strict=False)]


def _rod(name: str, inner: str, outer: str) -> Link:
    return Link(name, End("body", inner), End("upright", outer))


def _wishbone(level: str) -> tuple[Link, ...]:
    return tuple(_rod(f"{level} arm", f"{level}_{leg}", f"{level}_outer") for leg in ("front", "rear"))


def _arm(level: str) -> Follower:
    return Follower(f"{level}_arm", (f"{level}_front", f"{level}_rear"), End("upright", f"{level}_outer"))


_UPRIGHT = Joint("upright", "free", "wheel_centre")
_TIE_ROD = Link("tie rod", End("rack", "tie_inner"), End("upright", "tie_outer"))
_FOUR = ("link1", "link2", "link3", "link4")
_ARMS = ("left_arm", "right_arm")
_HOUSING = ("housing", "housing")

TOPOLOGIES = {
    "double_wishbone": Topology(
        (_UPRIGHT,), (*_wishbone("lower"), *_wishbone("upper"), _TIE_ROD), (_arm("lower"), _arm("upper"))
    ),
    "macpherson": Topology(
        (Joint("upright", "strut", "strut_top", "strut_lower"),), (*_wishbone("lower"), _TIE_ROD), (_arm("lower"),)
    ),
    "multi_link": Topology(
        (_UPRIGHT,),
        (*(_rod(link, f"{link}_inner", f"{link}_outer") for link in _FOUR), _TIE_ROD),
        tuple(Follower(link, (f"{link}_inner",), End("upright", f"{link}_outer")) for link in _FOUR),
    ),
    "trailing_arm": Topology((Joint("upright", "hinge", "pivot_outer", "pivot_inner"),)),
    "twist_beam": Topology(
        (Joint("left_arm", "ball", "pivot"), Joint("right_arm", "cylinder", "beam", parent="left_arm")),
        balls=(End("right_arm", "right_pivot"),),
        carriers=_ARMS,
        spring_on=_ARMS,
        damper_on=_ARMS,
    ),
    "solid": Topology(
        (Joint("housing", "free", "wheel_centre"),), carriers=_HOUSING, spring_on=_HOUSING, damper_on=_HOUSING
    ),
}


def with_rocker(topology: Topology, rod_on: str) -> Topology:
    """Add a push or pull rod, and the rocker that it turns."""
    rod = Link("push or pull rod", End("rocker", "rod_rocker"), End(rod_on, "rod_outer"))
    rocker = Joint("rocker", "hinge", "rocker_pivot", "rocker_axis")
    return replace(topology, joints=(*topology.joints, rocker), links=(*topology.links, rod))


def with_axle_links(topology: Topology, numbers: Collection[int]) -> Topology:
    """Add the links that locate a solid axle."""
    names = [f"link{number}" for number in numbers]
    is_redundant = len(names) > LEAST_AXLE_LINKS
    links = [Link(name, End("body", f"{name}_body"), End("housing", f"{name}_axle"), is_redundant) for name in names]
    return replace(topology, links=(*topology.links, *links))


def with_knuckles(topology: Topology, is_dragged_on_left: bool) -> Topology:
    """Let a solid axle steer."""
    left, right = knuckles = ("left_knuckle", "right_knuckle")
    kingpins = [
        Joint(knuckle, "hinge", f"{side}kingpin_lower", f"{side}kingpin_upper", parent="housing")
        for knuckle, side in zip(knuckles, ("", RIGHT), strict=True)
    ]
    tie_rod = Link("tie rod", End(left, "tie_outer"), End(right, "right_tie_outer"))
    drag_link = Link("drag link", End("rack", "drag_inner"), End(left if is_dragged_on_left else right, "drag_outer"))
    joints, links = (*topology.joints, *kingpins), (*topology.links, tie_rod, drag_link)
    return replace(topology, joints=joints, links=links, carriers=knuckles)


def possible_points(kind: str) -> list[str]:
    """Return the name of each point that a type can have."""
    topology = TOPOLOGIES[kind]
    if kind == "solid":
        topology = with_knuckles(with_axle_links(topology, range(1, MOST_AXLE_LINKS + 1)), True)
    elif len(topology.carriers) == 1:
        topology = with_rocker(topology, "upright")
    return [name for name in topology.points if not name.startswith(RIGHT)]
