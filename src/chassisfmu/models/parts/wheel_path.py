"""How the upright moves against the body as the wheel travels, where tables give its angles."""

from collections.abc import Sequence

import numpy as np

from chassisfmu.modelling import Input, Model, Output, Parameter, Scalar
from chassisfmu.models.parts.branch import Movement, movement
from chassisfmu.models.parts.vectors import vector

PATH_DEGREE = 4


class WheelPath(Model):
    """The ports of a path. Vectors are in body axes, and slopes are per metre of travel."""

    side = Input("1", "-1 on a left wheel, 1 on a right one", default=-1)
    radius = Input("m", "Distance from the wheel centre to the patch", default=0.31)
    travel = Input("m", "Compression from the design position")
    travel_rate = Input("m/s", "Rate of the travel")
    design_camber = Input("rad", "Camber at the design position, at the present steering angle")
    body_spin = Input("rad/s", "Angular velocity of the body", shape=3)
    spin_momentum = Input("kg.m2/s", "Angular momentum of the wheel's forward spin")

    shift = Output("m", "Displacement of the wheel centre", shape=3, internal=True)
    tangent = Output("1", "Slope of the displacement", shape=3, internal=True)
    bend = Output("m/s2", "Acceleration of the wheel centre at a steady rate of travel", shape=3, internal=True)
    turning = Output("rad/m", "Slope of the upright's rotation", shape=3, internal=True)
    lean = Output("1", "Tangent of the wheel's lean against the body; positive is top to the right", internal=True)
    pitch_rate = Output("rad/s", "Pitch rate of the brake's caliper", internal=True)
    gyroscopic_moment = Output("N.m", "Moment of the spinning wheel on the upright", shape=3, internal=True)
    beyond_data = Output("1", "The travel lies beyond the path's data", type="Boolean", internal=True)

    def pose(self, travel: Scalar) -> Sequence[Scalar]:
        """Return the centre's displacement, and the upright's small angles of roll, pitch and yaw."""
        raise NotImplementedError

    def follow(self, travel_range: tuple[Scalar, Scalar] | None) -> Movement:
        """Assign what follows from the pose, and return the angles."""
        pose, self.beyond_data = movement(self.pose, [self.travel], [self.travel_rate], [travel_range])
        centre, angles = pose.part(slice(3)), pose.part(slice(3, 6))
        self.shift[:], self.tangent[:], self.bend[:] = centre.value, centre.jacobian[:, 0], centre.bend
        self.turning[:] = angles.jacobian[:, 0]
        return angles


class StraightPath(WheelPath):
    """The wheel slides along the body's z axis, and the upright's rotation is neglected."""

    def pose(self, travel: Scalar) -> Sequence[Scalar]:
        return 0, 0, -travel, 0, 0, 0

    def equations(self) -> None:
        self.follow(None)
        self.gyroscopic_moment[:] = 0
        self.lean = self.pitch_rate = 0


def _polynomial(what: str) -> Parameter:
    return Parameter("1", f"{what}: coefficients of travel, travel², ... in SI units", shape=PATH_DEGREE)


class CurvedPath(WheelPath):
    """The upright follows a rig's curves, which are given for the left wheel as polynomials in the travel.

    The patch is the upright's point one radius below the centre, so the two paths together give its rotation.
    Forces need the paths' slopes and bends, which tables of measured points would make rough.
    """

    PathCentreX = _polynomial("Forward displacement of the wheel centre")
    PathCentreY = _polynomial("Inboard displacement of the wheel centre")
    PathPatchX = _polynomial("Forward displacement of the patch")
    PathPatchY = _polynomial("Inboard displacement of the patch")
    PathToe = _polynomial("Toe-in gained, through which the aligning moment acts on the travel")
    PathMinTravel = Parameter("m", "Travel below which the path goes straight on", default=-1, max=0)
    PathMaxTravel = Parameter("m", "Travel above which the path goes straight on", default=1, min=0)

    PathOutOfRange = Output(
        "1",
        "The wheel is beyond the data of its path",
        type="Boolean",
        warning="this wheel left the data of its path, so the path is extended linearly",
    )

    def pose(self, travel: Scalar) -> Sequence[Scalar]:
        powers, inboard = vector(*(travel ** (power + 1) for power in range(PATH_DEGREE))), -self.side
        forward, right = self.PathCentreX[:], inboard * self.PathCentreY[:]
        roll = inboard * (self.PathCentreY[:] - self.PathPatchY[:]) / self.radius
        pitch = (self.PathPatchX[:] - self.PathCentreX[:]) / self.radius
        yaw = inboard * self.PathToe[:]
        return forward @ powers, right @ powers, -travel, *(np.array([roll, pitch, yaw]) @ powers)

    def equations(self) -> None:
        angles = self.follow((self.PathMinTravel, self.PathMaxTravel))
        self.PathOutOfRange = self.beyond_data
        self.lean = angles.value[0] + self.side * self.design_camber
        roll_rate, self.pitch_rate, yaw_rate = self.body_spin[:] + angles.rate
        self.gyroscopic_moment[:] = -self.spin_momentum * yaw_rate, 0, self.spin_momentum * roll_rate
