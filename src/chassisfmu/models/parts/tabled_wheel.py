import numpy as np

from chassisfmu.modelling import Input, Part, Scalar
from chassisfmu.models.parts.branch import Movement
from chassisfmu.models.parts.contact import ContactByAngles
from chassisfmu.models.parts.wheel import ROAD_INPUTS, Upright, Wheel
from chassisfmu.models.parts.wheel_path import CurvedPath, StraightPath


class TabledWheel(Wheel):
    """A wheel that travels along a path, and whose angles come from the suspension's tables. No rack moves it."""

    steer = Input("rad", "Angle to the body's x axis without compliance; positive is right")
    straight_steer = Input("rad", "`steer` if the steering were straight")
    camber = Input("rad", "Camber without compliance; positive is top outboard")
    design_camber = Input("rad", "Camber at the design position, at the present steering angle")

    contact = Part(ContactByAngles, prefix="", inputs=ROAD_INPUTS)
    wheel_path = Part({"straight": StraightPath, "curved": CurvedPath}, prefix="")

    def move_upright(self, compliant_steer: Scalar, compliant_lean: Scalar) -> Upright:
        path, contact = self.wheel_path, self.contact
        path.side, path.radius, path.design_camber = self.side, self.WhlRadius, self.design_camber
        path.travel, path.travel_rate = self.SuspTravel, self.SuspRate
        path.body_spin, path.spin_momentum = self.body_spin, self.WhlInertia * self.WhlOmega

        contact.steer, contact.camber = self.steer + compliant_steer, self.side * self.camber + compliant_lean
        contact.lean, contact.lean_rate = path.lean, self.body_spin[1] + path.turning[1] * self.SuspRate

        tangent, turning = (np.column_stack([np.zeros(3), slope[:]]) for slope in (path.tangent, path.turning))
        centre = Movement(self.design_centre() + path.shift[:], tangent, path.tangent[:] * self.SuspRate, path.bend[:])
        angles = self.steer, self.straight_steer, self.camber
        return Upright(centre, turning, path.pitch_rate, path.gyroscopic_moment[:], *angles, path.beyond_data)
