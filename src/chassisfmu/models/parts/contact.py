import numpy as np

from chassisfmu.modelling import Input, Model, Output, Scalar, atan2, sqrt
from chassisfmu.models.parts.vectors import cross, turned, vector


class Contact(Model):
    """Where a leaning disc meets a tilted plane. It turns motion into the tyre's axes, and loads into the body's."""

    RoadHeight = Input("m", "Height of the road under the wheel; positive is up")
    RoadSlopeX = Input("1", "Rise of the road under the wheel per metre along X")
    RoadSlopeY = Input("1", "Rise of the road under the wheel per metre along Y")

    attitude = Input("1", "Rotation from body axes to X, Y and down", shape=(3, 3))
    depth = Input("m", "Position of the wheel centre below a road at zero")
    velocity = Input("m/s", "Velocity of the wheel centre, in body axes", shape=3)
    radius = Input("m", "Height of the wheel centre at the design position")

    loaded_radius = Input("m", "Lever of the tyre's side force about the wheel centre")
    tire_force = Input("N", "The tyre's Fx, Fy and load", shape=3)
    tire_moment = Input("N.m", "The tyre's Mx and Mz", shape=2)
    drive_torque = Input("N.m", "Torque that drives the wheel forward")
    brake_torque = Input("N.m", "Torque with which the brake resists a forward spin")

    compression = Output("m", "Compression of the tyre beyond that of the design position", internal=True)
    sliding = Output("m/s", "Velocity of the patch along the wheel, across it, into the road", shape=3, internal=True)
    inclination = Output("rad", "Lean against the road's normal; positive is top to the right", internal=True)
    force = Output("N", "Force of the road on the wheel", shape=3, internal=True)
    upright_moment = Output("N.m", "Moment on the upright, about the wheel centre", shape=3, internal=True)
    drive_moment = Output("N.m", "Moment of the half shaft on what drives it", shape=3, internal=True)

    def normal(self) -> np.ndarray:
        """Return the direction into the road, in body axes."""
        return (vector(self.RoadSlopeX, self.RoadSlopeY, 1) * self._slope_cosine()) @ self.attitude[:, :]

    def press(self, lean_cosine: Scalar) -> None:
        self.compression = self.radius * lean_cosine + (self.depth + self.RoadHeight) * self._slope_cosine()

    def _slope_cosine(self) -> Scalar:
        return 1 / sqrt(1 + self.RoadSlopeX**2 + self.RoadSlopeY**2)


class ContactByAngles(Contact):
    """The wheel steers in the road's plane, and leans about the car's length. Tables of angles say no more."""

    steer = Input("rad", "Angle of the wheel to the body's x axis; positive is right")
    camber = Input("rad", "Lean against the body that the tyre feels; positive is top to the right")
    lean = Input("1", "Tangent of the upright's lean against the body; positive is top to the right")
    lean_rate = Input("rad/s", "Roll rate of the wheel")

    def equations(self) -> None:
        normal = self.normal()
        self.inclination = atan2(normal[1], normal[2]) + self.camber
        roll_cosine, roll_sine = vector(normal[2], normal[1]) * (1 / sqrt(1 - normal[0] ** 2))
        # The road's axes, in the body's: along the body's heading, to the right of that, and into the road.
        across = vector(0, roll_cosine, -roll_sine)
        road_axes = np.array([cross(across, normal), across, normal])

        # The wheel's lean against the road is the sum of two angles.
        lean_cosine = 1 / sqrt(1 + self.lean**2)
        sine = (roll_sine + roll_cosine * self.lean) * lean_cosine
        cosine = (roll_cosine - roll_sine * self.lean) * lean_cosine
        self.press(cosine)
        over_road = road_axes @ self.velocity[:] - vector(0, cosine, sine) * (self.radius * self.lean_rate)
        self.sliding = turned(over_road, "z", self.steer, back=True)

        (Fx, Fy, load), (Mx, Mz) = self.tire_force, self.tire_moment
        force = turned((Fx, Fy, -load), "z", self.steer)
        moment = turned((Mx - self.loaded_radius * cosine * Fy, -self.brake_torque, Mz), "z", self.steer)
        self.force = force @ road_axes
        self.upright_moment = (moment + self.radius * sine * vector(load, 0, force[0])) @ road_axes
        self.drive_moment = turned((0, self.drive_torque, 0), "z", self.steer) @ road_axes


class ContactByAxis(Contact):
    """The disc touches the road at its lowest point, wherever its axis points."""

    axis = Input("1", "Direction of the wheel's axis, to the right", shape=3)
    upright_spin = Input("rad/s", "Angular velocity of the upright", shape=3)

    def equations(self) -> None:
        normal, axis = self.normal(), self.axis[:]
        sine = axis @ normal
        cosine = sqrt(1 - sine**2)
        along = cross(axis, normal) * (1 / cosine)
        tire_axes = np.array([along, cross(normal, along), normal])
        self.inclination = sine * (1 + sine**2 * (1 / 6))
        self.press(cosine)
        swing = self.radius * (self.upright_spin[:] @ along)
        self.sliding = tire_axes @ self.velocity[:] - vector(0, cosine, sine) * swing

        (Fx, Fy, load), (Mx, Mz) = self.tire_force, self.tire_moment
        self.force = vector(Fx, Fy, -load) @ tire_axes
        tipping = Mx - self.loaded_radius * cosine * Fy + self.radius * sine * load
        self.upright_moment = along * tipping + normal * Mz - axis * self.brake_torque
        self.drive_moment = axis * self.drive_torque
