import numpy as np

from chassisfmu.modelling import (
    Model,
    Motion,
    Names,
    Output,
    Parameter,
    Part,
    Roles,
    Scalar,
    clip,
    cos,
    maximum,
    minimum,
    sin,
    sqrt,
)
from chassisfmu.models.parts.body import Body
from chassisfmu.models.parts.branch import BODY
from chassisfmu.models.parts.car_suspension import CarSuspension, LinkedSuspension
from chassisfmu.models.parts.linked_wheel import CoupledWheel, LinkedWheel
from chassisfmu.models.parts.loads import Loads
from chassisfmu.models.parts.sensor import Sensor
from chassisfmu.models.parts.steering import STEERING_INPUTS, Steering
from chassisfmu.models.parts.tabled_wheel import TabledWheel
from chassisfmu.models.parts.vectors import sum_of_wheels, turned, vector
from chassisfmu.models.parts.wheel import starts_in_a_bend

_WHEELS = ((1, 1, "front"), (2, 1, "front"), (3, 2, "rear"), (4, 2, "rear"))  # number, axle, end
_SIDES = (-1, 1, -1, 1)


def _by_kinematics(tables: type | None, linked: type, coupled: type | None = None) -> dict[str, type | None]:
    """The wheels' angles come from the suspension's tables, or from smooth maps of a linkage that a rack steers."""
    return {"tables": tables, "independent": linked, "coupled": coupled or linked}


class FullVehicle(Model):
    """A body with six degrees of freedom on four wheels that travel and spin, joined by the mapped suspension.

    SAE J670 axes: x forward, y right, z down, with the origin at the unloaded body's centre of gravity.
    Wheels are numbered front left, front right, rear left, rear right. The defaults are a made-up passenger car.
    """

    relative_tolerance = 1e-5
    absolute_tolerance = 1e-5
    max_substep = 6e-3

    suspension = Part(
        _by_kinematics(CarSuspension, LinkedSuspension), option="kinematics", prefix="", inputs=("StrgAng",)
    )
    steering = Part(_by_kinematics(None, Steering), option="kinematics", prefix="", inputs=STEERING_INPUTS)
    body = Part(Body, prefix="")
    wheel = Part(
        _by_kinematics(TabledWheel, LinkedWheel, CoupledWheel),
        option="kinematics",
        each=4,
        groups=(1, 1, 2, 2),
        prefix="",
        inputs=("DrvTrq", "BrkTrq", "RoadHeight", "RoadSlopeX", "RoadSlopeY", "RoadMu", "SuspForce"),
        values={"TrackWidth": [1.56, 1.54], "WhlMass": [42, 38]},
    )
    loads = Part(Loads, prefix="")
    sensors = Names("1", "Names of the points whose accelerations are outputs, such as sensor.seat.az")
    sensor = Part(Sensor, names="sensors")

    DriveShare = Parameter(
        "1", "For a driver: the axle's share of the drive torque", default=0.5, min=0, max=1, shape=2
    )
    BrakeShare = Parameter(
        "1", "For a driver: the axle's share of the brake torque", default=[0.65, 0.35], min=0, max=1, shape=2
    )
    SteeringRatio = Parameter("1", "For a driver: steering wheel angle per StrgAng", default=16, min=0.1)

    X0 = Parameter("m", "Initial X")
    Y0 = Parameter("m", "Initial Y")
    psi0 = Parameter("rad", "Initial heading")
    vx0 = Parameter("m/s", "Initial speed, in static equilibrium with the wheels rolling", min=-200, max=200)
    vy0 = Parameter("m/s", "Initial velocity to the right, for a start in a bend", min=-200, max=200)
    r0 = Parameter("rad/s", "Initial yaw rate, for a start in a bend", min=-20, max=20)

    Mass = Output("kg", "Mass of body, wheels and loads together", min=1)

    roles = Roles(
        of="steering",
        speed="vx",
        lateral_speed="vy",
        sideslip="beta",
        yaw_rate="r",
        longitudinal_acceleration="ax",
        lateral_acceleration="ay",
        vertical_acceleration="az",
        x="X",
        y="Y",
        heading="psi",
        bounce="Z",
        roll="roll",
        pitch="pitch",
        initial_speed="vx0",
        initial_lateral_speed="vy0",
        initial_yaw_rate="r0",
        initial_x="X0",
        initial_y="Y0",
        initial_heading="psi0",
        mass="Mass",
        front_distance="lf",
        rear_distance="lr",
        track_width="TrackWidth",
        wheel_radius="WhlRadius",
        rolling_radius="TireEffectiveRadius",
        drive_share="DriveShare",
        brake_share="BrakeShare",
        steered="StrgEnByAxl",
        steering_ratio="SteeringRatio",
        steering="StrgAng",
        drive_torque="DrvTrq",
        brake_torque="BrkTrq",
        wheel_speed="WhlOmega",
        wheel_x="WhlX",
        wheel_y="WhlY",
        tire_load="TireFz",
        suspension_travel="SuspTravel",
        suspension_rate="SuspRate",
        road_height="RoadHeight",
        road_slope_x="RoadSlopeX",
        road_slope_y="RoadSlopeY",
        road_friction="RoadMu",
        steady_states=[
            *("Z", "roll", "pitch", "vy", "vz", "p", "q", "r"),
            *("SuspTravel", "SuspRate", "WhlOmega", "TireSlipX", "TireSlipY"),
        ],
        motions=[
            Motion("bounce", "Z", "Mb"),
            Motion("pitch", "pitch", "Iyy"),
            Motion("roll", "roll", "Ixx"),
            Motion("yaw", "r", "Izz"),
            Motion("yaw", "Y", "Mb"),
            Motion("surge", "vx", "Mb"),
            *(Motion(f"{end} wheel hop", f"SuspRate[{i}]", f"WhlMass[{axle}]") for i, axle, end in _WHEELS),
            *(Motion(f"{end} wheel spin", f"WhlOmega[{i}]", f"WhlInertia[{axle}]") for i, axle, end in _WHEELS),
        ],
    )

    def initial(self) -> None:
        self.X, self.Y, self.psi = self.X0, self.Y0, self.psi0
        self.Z = -sum_of_wheels(list(self.RoadHeight)) / 4
        # Toe and camber give a rolling tyre a side force, and on a curved path that lifts or lowers the body.
        has_paths = self.kinematics != "tables" or self.wheel_path == "curved"
        rolls = starts_in_a_bend(self.vx0, self.vy0, self.r0) | has_paths
        self.settle(
            adjust=("Z", "roll", "pitch", "SuspTravel"),
            until_steady=("vz", "p", "q", "SuspRate"),
            holding={"DrvTrq": 0, "BrkTrq": 0, "SuspForce": 0, "body.airspeed": self.vx0, "wheel.settling": rolls},
        )

        grade, crossfall = self._road_tilt()
        forward = self.vx0 / sqrt(1 + grade**2)
        along_road = vector(forward, self.vy0, crossfall * self.vy0 - grade * forward)
        self.vx, self.vy, self.vz = self._to_body(along_road)
        self.p, self.q, self.r = self._to_body(vector(0, 0, self.r0))
        self.TireSlipY = [rolls * wheel.start_slip[2] for wheel in self.wheel]
        self.TireSlipX = [wheel.start_slip[1] for wheel in self.wheel]
        # From parameters alone, or an importer would see a loop through the powertrain as it initialises.
        self.WhlOmega = [
            (self.vx0 - self.r0 * wheel.side * wheel.TrackWidth / 2) / wheel.WhlRollRadius for wheel in self.wheel
        ]

    def equations(self) -> None:
        body, suspension, loads = self.body, self.suspension, self.loads
        suspension.compression, suspension.compression_rate = self.SuspTravel, self.SuspRate
        spin, wheelbase = vector(body.p, body.q, body.r), body.lf + body.lr

        for i, wheel in enumerate(self.wheel, 1):
            is_front = i <= 2
            wheel.side, wheel.gravity = _SIDES[i - 1], body.g
            wheel.axle_place = body.lf if is_front else -body.lr, 0, body.hcg
            wheel.carried_mass = body.Mb * (body.lr if is_front else body.lf) / wheelbase / 2
            wheel.body_position, wheel.attitude = (body.X, body.Y, body.Z - body.hcg), body.attitude
            wheel.body_velocity, wheel.body_spin = (body.vx, body.vy, body.vz), spin
            wheel.start_motion, wheel.strut_force = (self.vx0, self.vy0, self.r0), suspension.force[i]
            suspension.beyond_data[i] = wheel.beyond_data

        on_base = sum_of_wheels([wheel.on_base[:, :] for wheel in self.wheel])
        on_body = self._steer_by_tables(on_base) if self.steering is None else self._steer_by_rack(on_base)

        for sensor in self.sensor:
            sensor.body_spin = spin
            sensor.body_acceleration = body.ax, body.ay, body.az, body.der.p, body.der.q, body.der.r

        loads.body_spin = spin
        body.load = on_body[:, -1] + loads.load[:]
        body.added_inertia = on_body[:, :BODY] + loads.inertia[:, :]
        body.airspeed = body.vx
        self.Mass = body.Mb + 2 * sum(self.WhlMass) + loads.mass

    def _steer_by_tables(self, on_base: np.ndarray) -> np.ndarray:
        suspension = self.suspension
        for i, wheel in enumerate(self.wheel, 1):
            wheel.steer, wheel.straight_steer = suspension.steer[i], suspension.straight_steer[i]
            wheel.camber, wheel.design_camber = suspension.camber[i], suspension.design_camber[i]
            wheel.base_response = *self.body.response, 0
        return on_base[:BODY]

    def _steer_by_rack(self, on_base: np.ndarray) -> np.ndarray:
        suspension, steering = self.suspension, self.steering
        steering.from_wheels, steering.body_response = on_base, self.body.response
        steering.geared_angle = self.SteeringRatio * (self.StrgAng[1] + self.StrgAng[2]) / 2
        for i, wheel in enumerate(self.wheel, 1):
            wheel.rack, wheel.rack_rate = steering.Rack, steering.rack_speed
            wheel.base_response = *self.body.response, steering.rack_acceleration
            suspension.spring_travel[i], suspension.damper_rate[i] = wheel.spring_travel, wheel.damper_rate
            wheel.spring_force, wheel.damper_force = suspension.spring_force[i], suspension.damper_force[i]
            if self.kinematics == "coupled":
                other = self.wheel[i - _SIDES[i - 1]]
                wheel.other_travel, wheel.other_rate, wheel.from_other = (
                    other.SuspTravel,
                    other.SuspRate,
                    other.to_other,
                )
        return steering.on_body[:, :]

    def _road_tilt(self) -> tuple[Scalar, Scalar]:
        """Return the road's rise along the heading, and its drop to the right."""
        ahead, to_left = (cos(self.psi), sin(self.psi)), (sin(self.psi), -cos(self.psi))
        return self._rise(ahead, np.array([1, 1, -1, -1])), self._rise(to_left, -np.array(_SIDES))

    def _rise(self, direction: tuple[Scalar, Scalar], far_less_near: np.ndarray) -> Scalar:
        """Return the road's rise in a direction, as far as its slopes and its heights agree.

        A slope alone is a bump under the wheel, and heights alone are a rig's posts.
        """
        slope = sum_of_wheels(self.RoadSlopeX[:] * direction[0] + self.RoadSlopeY[:] * direction[1]) / 4
        run = far_less_near @ (self.WhlX[:] * direction[0] + self.WhlY[:] * direction[1])
        chord = far_less_near @ self.RoadHeight[:] / run
        return clip(slope, minimum(chord, 0), maximum(chord, 0))

    def _to_body(self, level: np.ndarray) -> np.ndarray:
        """Turn a vector from level axes with the body's heading into body axes."""
        return turned(turned(level, "y", self.pitch, back=True), "x", self.roll, back=True)
