"""Driving the multibody car. Its tyres are chassisfmu's own, so that a comparison tests body and suspension alone."""

import math

import numpy as np
from pychrono import ChVector3d as Vector

from chassisfmu import configure
from chassisfmu.models.parts.magic_formula import MagicFormula
from chassisfmu.tracing.evaluation import Evaluator
from chassisfmu.vehicle.tires.property_file import read_tire
from validation import cars
from validation.cars import Car
from validation.linkage import FORWARD, RIGHT, Corner, Multibody
from validation.manoeuvres import LEAD_IN, Manoeuvre
from validation.rig import rack_per_angle, spring_preloads


class Tire:
    """The example's tyre on one corner. It touches the road at the lowest point of a disc."""

    def __init__(self, corner: Corner) -> None:
        self._corner, self._slips, self.load = corner, {"SlipX": 0.0, "SlipY": 0.0}, corner.axle.static_load
        given = read_tire(cars.EXAMPLE / "tire.tir").parameters(self.load)
        values = {name.removeprefix("Tire"): value for name, value in given.items() if name.startswith("Tire")}
        fixed = {"side": corner.side, "radius": cars.RADIUS, "static_load": self.load}
        self._evaluator = Evaluator(configure(MagicFormula, values | fixed))

    def rolling_radius(self) -> float:
        return self._evaluator.results()["rolling_radius"]

    def push(self, height: float, slope: float, duration: float) -> None:
        """Apply the forces of a road with this height and slope, and advance the slips by `duration`."""
        wheel, axis = self._corner.wheel, self._corner.spin_axis
        normal = Vector(slope, 0, 1).GetNormalized()
        along = axis.Cross(normal).GetNormalized()
        across, lean = normal.Cross(along), math.asin(axis.Dot(normal))
        reach = (cars.CG_HEIGHT - height - wheel.GetPos().z) * normal.z / math.cos(lean)
        arm, rotation = along.Cross(axis) * reach, wheel.GetAngVelParent()
        velocity = wheel.GetPosDt() + (along * rotation.Dot(along)).Cross(arm)

        found = self._evaluator.results(
            compression=cars.RADIUS - reach,
            compression_rate=velocity.Dot(normal),
            forward=velocity.Dot(along),
            sideways=velocity.Dot(across),
            spin=-rotation.Dot(axis),
            inclination=lean,
            **self._slips,
        )
        self._slips = {name: slip + duration * found[f"der({name})"] for name, slip in self._slips.items()}
        self.load = found["Fz"]
        force = along * found["Fx"] + across * found["Fy"] - normal * self.load
        wheel.AccumulateForce(0, force, wheel.GetPos() + arm, False)
        wheel.AccumulateTorque(0, along * found["Mx"] + axis * found["rolling_torque"] + normal * found["Mz"], False)


def drive(car: Car, manoeuvre: Manoeuvre) -> list[dict[str, float]]:
    """Return the samples of one run."""
    model, gearing, speed = Multibody(car, spring_preloads(car)), rack_per_angle(car), manoeuvre.speed / 3.6
    tires = [Tire(corner) for corner in model.corners]
    for body in model.system.GetBodies():
        body.SetPosDt(FORWARD * speed)
    for corner, tire in zip(model.corners, tires, strict=True):
        corner.wheel.SetAngVelLocal(RIGHT * (-speed / tire.rolling_radius()))

    time_step = manoeuvre.time_step
    samples, steps_per_sample = [], round(manoeuvre.sample_time / time_step)
    for step in range(-round(LEAD_IN / time_step), round(manoeuvre.duration / time_step) + 1):
        time = np.array(step * time_step)
        model.move_rack(gearing * math.radians(manoeuvre.steer(time + time_step)))
        for corner, tire, drive_torque, brake_torque in zip(
            model.corners, tires, *manoeuvre.torques(time), strict=True
        ):
            tire.push(*manoeuvre.road(corner.wheel.GetPos().x, corner.side), time_step)
            _twist(corner, drive_torque, brake_torque)
        _drag(model)
        if step >= 0 and step % steps_per_sample == 0:
            samples.append({"time": float(time), **_motion(model), **_wheels(model, tires)})
        model.step(time_step)
    return samples


def _twist(corner: Corner, drive_torque: float, brake_torque: float) -> None:
    """A half shaft drives the wheel from the body, and the brake sits on the upright."""
    axis = corner.spin_axis
    corner.wheel.AccumulateTorque(0, axis * (brake_torque - drive_torque), False)
    corner.upright.AccumulateTorque(0, axis * -brake_torque, False)
    corner.body.AccumulateTorque(0, axis * drive_torque, False)


def _drag(model: Multibody) -> None:
    velocity = model.body.GetPosDt()
    model.body.AccumulateForce(
        0, velocity * (-cars.DRAG_PER_SPEED_SQUARED * velocity.Length()), model.body.GetPos(), False
    )


def _motion(model: Multibody) -> dict[str, float]:
    """Return the body's motion under FullVehicle's names."""
    body = model.body
    velocity, acceleration = map(body.TransformDirectionParentToLocal, (body.GetPosDt(), body.GetPosDt2()))
    x_axis, y_axis, z_axis = body.GetRot().GetAxisX(), body.GetRot().GetAxisY(), body.GetRot().GetAxisZ()
    return {
        "vx": velocity.x,
        "vy": velocity.y,
        "r": body.GetAngVelLocal().z,
        "roll": math.atan2(y_axis.z, z_axis.z),
        "pitch": -math.asin(x_axis.z),
        "Z": body.GetPos().z,
        "ax": acceleration.x,
        "ay": acceleration.y,
        "az": acceleration.z,
    }


def _wheels(model: Multibody, tires: list[Tire]) -> dict[str, float]:
    return {"TireFz[1]": tires[0].load, "TireFz[3]": tires[2].load}
