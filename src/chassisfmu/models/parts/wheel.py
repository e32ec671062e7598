import numpy as np

from chassisfmu.modelling import Input, Model, Output, Parameter, Part, Scalar, State, clip, maximum
from chassisfmu.models.parts.compliance import Compliance
from chassisfmu.models.parts.contact import Contact
from chassisfmu.models.parts.magic_formula import MagicFormula
from chassisfmu.models.parts.simple_tire import SimpleTire
from chassisfmu.models.parts.vectors import acceleration_rows, cross, mass_matrix, vector, wrench
from chassisfmu.models.parts.wheel_path import CurvedPath, StraightPath

# A brake that is strong enough takes the last of the wheel's spin away with this time constant.
_STICKING_TIME = 0.005  # s


class Wheel(Model):
    """A wheel with its brake and tyre: a point mass that travels along a path in the body, and spins.

    Vectors are in body axes. The forces that the path's links carry follow by virtual work, and with them the roll
    centre, jacking, anti-dive and anti-squat. The body reacts the drive torque, and the upright the brake's.
    """

    DrvTrq = Input("N.m", "Drive torque on the wheel; positive is forward")
    BrkTrq = Input("N.m", "Brake torque that the wheel's brake can apply", min=0, nominal=1000)
    RoadMu = Input("1", "Factor of the road under the wheel on the tyre's friction", default=1, min=0)
    SuspForce = Input(
        "N", "Force of an actuator beside the spring; positive pushes wheel and body apart", optional=True
    )

    side = Input("1", "-1 on a left wheel, 1 on a right one", default=-1)
    axle_place = Input("m", "Place of the axle's middle on the road, at the design position", shape=3)
    carried_mass = Input("kg", "The wheel's share of the unloaded body's mass")
    gravity = Input("m/s2", "Gravity")
    body_position = Input("m", "Position of the body's origin along X, Y and down from a road at zero", shape=3)
    attitude = Input("1", "Rotation from body axes to X, Y and down", shape=(3, 3))
    body_velocity = Input("m/s", "Velocity of the body's origin", shape=3)
    body_spin = Input("rad/s", "Angular velocity of the body", shape=3)
    body_response = Input("1", "Acceleration less gravity, and angular acceleration, of the body", shape=6)
    strut_force = Input("N", "Force of spring, damper and bar; positive pushes wheel and body apart")
    steer = Input("rad", "Angle to the body's x axis without compliance; positive is right")
    camber = Input("rad", "Camber without compliance; positive is top outboard")
    design_camber = Input("rad", "Camber at the design position, at the present steering angle")
    start_speed = Input("m/s", "Speed at which the run starts")
    start_velocity = Input("m/s", "Velocity over the road at the start, along the wheel and to its right", shape=2)
    settling = Input("1", "1 while the start's equilibrium is sought, as if on a belt at start_velocity", optional=True)

    TrackWidth = Parameter("m", "Distance between the axle's wheels", default=1.56, min=0.01)
    WhlMass = Parameter("kg", "Unsprung mass of one wheel", default=42, min=0.1)
    WhlRadius = Parameter(
        "m", "Height of the wheel centre at the design position, and rolling radius", default=0.31, min=0.01
    )
    WhlInertia = Parameter("kg.m2", "Spin inertia of one wheel", default=1.2, min=1e-4)

    SuspTravel = State("m", "Compression of the suspension from the design position", nominal=0.01)
    SuspRate = State("m/s", "Compression rate of the suspension")
    WhlOmega = State("rad/s", "Spin rate of the wheel; positive is forward", min=-1e4, max=1e4)

    WhlX = Output("m", "Position of the wheel centre along X")
    WhlY = Output("m", "Position of the wheel centre along Y")
    WhlSteer = Output("rad", "Angle of the wheel to the body's x axis, toe included; positive is right")
    WhlRollRadius = Output("m", "Speed per spin rate when rolling freely at the static load and the initial speed")
    load = Output("1", "Force and moment on the body, were it not to accelerate", shape=6, internal=True)
    inertia = Output("1", "What the wheel adds to the body's mass matrix", shape=(6, 6), internal=True)
    beyond_data = Output("1", "The wheel is beyond the data of its path or tyre", type="Boolean", internal=True)
    free_slip = Output("1", "SlipX when rolling freely at the start", internal=True)
    steady_slip = Output("1", "The lateral slip that the tyre tends to", internal=True)

    contact = Part(Contact, prefix="", inputs=("RoadHeight", "RoadSlopeX", "RoadSlopeY"))
    tire = Part({"simple": SimpleTire, "magic_formula": MagicFormula}, prefix="Tire")
    wheel_path = Part({"straight": StraightPath, "curved": CurvedPath}, prefix="")
    compliance = Part({"rigid": None, "linear": Compliance}, prefix="")

    def equations(self) -> None:
        path, contact, spin, mass = self.wheel_path, self.contact, self.body_spin[:], self.WhlMass
        path.side, path.radius, path.design_camber = self.side, self.WhlRadius, self.design_camber
        path.travel, path.travel_rate = self.SuspTravel, self.SuspRate
        path.body_spin, path.spin_momentum = spin, self.WhlInertia * self.WhlOmega
        # A user's own tyre need not have this output.
        self.beyond_data = path.beyond_data | getattr(self.tire, "beyond_data", False)

        centre = self.axle_place[:] + vector(0, self.side * self.TrackWidth / 2, -self.WhlRadius) + path.shift[:]
        tangent = path.tangent[:]
        travel_velocity = tangent * self.SuspRate
        relative_velocity = cross(spin, centre) + travel_velocity
        self.WhlX, self.WhlY, contact.depth = self.body_position[:] + self.attitude[:, :] @ centre
        contact.attitude, contact.velocity = self.attitude, self.body_velocity[:] + relative_velocity
        contact.radius, contact.lean = self.WhlRadius, path.lean
        contact.lean_rate = spin[0] + path.turning[1] * self.SuspRate

        compliant_toe, compliant_camber = self._compliant_angles()
        self.WhlSteer = contact.steer = self.steer - self.side * compliant_toe
        self._run_tire(self.camber + compliant_camber)
        self._spin()

        # The centripetal and Coriolis accelerations, and that of the path's bend, count as forces.
        velocity_terms = cross(spin, relative_velocity + travel_velocity) + path.bend[:] * self.SuspRate**2
        force = contact.force[:] - mass * velocity_terms
        upright_moment = contact.upright_moment[:] + path.gyroscopic_moment[:]
        push = upright_moment @ path.turning[:] - self.strut_force - self.SuspForce  # towards compression

        # Along the path the wheel moves on its own; across it, it follows the body.
        per_travel = tangent * (1 / (tangent @ tangent))
        across = np.eye(3) - np.outer(per_travel, tangent)
        moment = upright_moment + contact.drive_moment[:]
        self.load = wrench(across @ force - push * per_travel, centre) + vector(0, 0, 0, *moment)
        self.inertia = mass_matrix(mass * across, centre)
        following = acceleration_rows(centre) @ self.body_response[:]
        self.der.SuspRate = ((force + push * per_travel) / mass - following) @ per_travel
        self.der.SuspTravel = self.SuspRate

    def _compliant_angles(self) -> tuple[Scalar, Scalar]:
        bushings = self.compliance
        if bushings is None:
            return 0, 0
        bushings.side, bushings.Fx, bushings.Fy, bushings.Mz = self.side, self.tire.Fx, self.tire.Fy, self.tire.Mz
        return bushings.CompliantToe, bushings.CompliantCamber

    def _run_tire(self, camber: Scalar) -> None:
        tire, contact = self.tire, self.contact
        tire.side, tire.radius, tire.grip = self.side, self.WhlRadius, maximum(self.RoadMu, 0)
        tire.static_load = (self.carried_mass + self.WhlMass) * self.gravity
        tire.start_speed, tire.settling = self.start_speed, self.settling

        belt_forward, belt_sideways = self.start_velocity[:] * self.settling
        forward, sideways, tire.compression_rate = contact.sliding
        tire.forward, tire.sideways = forward + belt_forward, sideways + belt_sideways
        tire.spin = self.WhlOmega + belt_forward / tire.rolling_radius
        tire.compression, tire.inclination = contact.compression, contact.body_roll + self.side * camber

        contact.tire_force, contact.tire_moment = (tire.Fx, tire.Fy, tire.Fz), (tire.Mx, tire.Mz)
        contact.loaded_radius = tire.loaded_radius
        self.free_slip, self.WhlRollRadius = tire.free_slip, tire.rolling_radius
        self.steady_slip = tire.steady_slip

    def _spin(self) -> None:
        unbraked = self.DrvTrq - self.tire.Fx * self.tire.loaded_radius
        brake = maximum(self.BrkTrq, 0)
        capacity = brake + self.tire.rolling_torque
        # Dry friction: the torque that would stop the wheel, as far as brake and rolling resistance reach.
        rubbing = self.WhlOmega + self.wheel_path.pitch_rate
        friction = clip(unbraked + self.WhlInertia / _STICKING_TIME * rubbing, -capacity, capacity)
        self.der.WhlOmega = (unbraked - friction) / self.WhlInertia
        self.contact.drive_torque, self.contact.brake_torque = self.DrvTrq, friction * brake / (capacity + 1e-9)
