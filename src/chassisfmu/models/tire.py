"""FullVehicle's wheels: Magic Formula tyres with relaxation, and brakes that hold."""

from typing import Any

from chassisfmu.modelling import Input, Model, Output, Parameter, Scalar, State, atan, clip, maximum, sin, sqrt

# At rest the carcass deflects no further than about where the force peaks, so a car that has slid to a halt
# does not spring back by a whole relaxation length. The limit reaches a locked wheel's slip at this speed.
_RESTING_SLIP_LIMIT = 2.0  # in slips at which a linear tyre would reach the friction limit
_FULL_SLIP_SPEED = 3.0  # m/s
# Relaxation damps nothing at rest. This carcass damping takes over, and fades with speed.
_RESTING_DAMPING_TIME = 0.02  # s
_DAMPING_FADE_SPEED = 2.0  # m/s
_TRAIL_FADE_SPEED = 1.0  # m/s
# A brake that is strong enough takes the last of the wheel's spin away with this time constant.
_STICKING_TIME = 0.005  # s


def _per_axle(unit: str, description: str, default: Any, **limits: Any) -> Any:
    return Parameter(unit, description, default=default, shape=2, **limits)


class Wheels(Model):
    """Parameters are per axle, for one wheel. Forces are in the road's plane, along and across the wheel."""

    DrvTrq = Input("N.m", "Drive torque on the wheel; positive is forward", shape=4)
    BrkTrq = Input("N.m", "Brake torque that the wheel's brake can apply", shape=4, min=0, nominal=1000)

    WhlRadius = _per_axle("m", "Height of the wheel centre at the design position, and rolling radius", 0.31, min=0.01)
    WhlInertia = _per_axle("kg.m2", "Spin inertia of one wheel", 1.2, min=1e-4)
    TireKz = _per_axle("N/m", "Vertical rate of the tyre", 230e3, min=1)
    TireCz = _per_axle("N.s/m", "Vertical damping of the tyre", 100, min=0)
    TireFzNom = _per_axle("N", "Nominal load, at which the stiffnesses and friction hold", 4000, min=1)
    TireCx = _per_axle("N", "Longitudinal slip stiffness at nominal load", 80e3, min=1)
    TireCy = _per_axle("N/rad", "Cornering stiffness at nominal load", 62e3, min=1)
    TireCamberStiffness = _per_axle("N/rad", "Camber thrust per inclination at nominal load", 3500, min=0)
    TireCyPeakLoad = _per_axle("1", "Load at which cornering stiffness peaks, in nominal loads", 2, min=0.5)
    TireMu = _per_axle("1", "Peak friction at nominal load", 1, min=0.01, max=5)
    TireMuLoad = _per_axle("1", "Share of the friction that one more nominal load takes away", 0.1, min=0, max=0.5)
    TireShape = _per_axle("1", "Magic Formula shape factor C", 1.4, min=1, max=1.99)
    TireCurvature = _per_axle("1", "Magic Formula curvature factor E", -0.2, min=-10, max=1)
    TireRelaxX = _per_axle("m", "Longitudinal relaxation length", 0.3, min=0.01)
    TireRelaxY = _per_axle("m", "Lateral relaxation length", 0.5, min=0.01)
    TireTrail = _per_axle("m", "Pneumatic trail at small slip", 0.03, min=0)
    TireRollRes = _per_axle("1", "Rolling resistance per load", 0.012, min=0, max=1)

    WhlOmega = State("rad/s", "Spin rate of the wheel; positive is forward", shape=4, min=-1e4, max=1e4)
    TireSlipX = State("1", "Relaxed slip ratio; positive drives forward", shape=4, nominal=0.01)
    TireSlipY = State("1", "Relaxed lateral slip, camber included; positive pushes right", shape=4, nominal=0.01)

    TireFx = Output("N", "Force of the road on the tyre, along the wheel", shape=4)
    TireFy = Output("N", "Force of the road on the tyre, across the wheel; positive is right", shape=4)
    TireFz = Output("N", "Load on the tyre", shape=4, min=0)

    def tire_load(self, axle: int, static_load: Scalar, compression: Scalar, rate: Scalar) -> Any:
        """The damper never exceeds the spring, so the load is continuous at touch-down and never pulls."""
        spring = maximum(static_load + self.TireKz[axle] * compression, 0)
        return spring + clip(self.TireCz[axle] * rate, -spring, spring)

    def tire_forces(self, i: int, axle: int, forward: Scalar, sideways: Scalar, inclination: Scalar) -> Any:
        """Assign TireFx, TireFy and the slips' rates from the velocity over the road. Return the aligning moment."""
        speed = abs(forward)
        slide_x = self.WhlOmega[i] * self.WhlRadius[axle] - forward
        slide_y = self.TireCamberStiffness[axle] / self.TireCy[axle] * inclination * speed - sideways
        load, nominal, peak = self.TireFz[i], self.TireFzNom[axle], self.TireCyPeakLoad[axle]
        resting_limit = _RESTING_SLIP_LIMIT * self.TireMu[axle] * nominal / self.TireCx[axle]
        slip_limit = resting_limit + (speed / _FULL_SLIP_SPEED) ** 2
        renewal = maximum(speed, sqrt(slide_x**2 + slide_y**2 + 1e-24) / slip_limit)
        self.der.TireSlipX[i] = (slide_x - renewal * self.TireSlipX[i]) / self.TireRelaxX[axle]
        self.der.TireSlipY[i] = (slide_y - renewal * self.TireSlipY[i]) / self.TireRelaxY[axle]

        damping_time = _RESTING_DAMPING_TIME / (1 + (forward / _DAMPING_FADE_SPEED) ** 2)
        slip_x = self.TireSlipX[i] + damping_time * self.der.TireSlipX[i]
        slip_y = self.TireSlipY[i] + damping_time * self.der.TireSlipY[i]

        # The forces per load that a linear tyre would give.
        demand_x = self.TireCx[axle] / nominal * slip_x
        demand_y = self.TireCy[axle] / nominal * (peak**2 + 1) / (peak**2 + (load / nominal) ** 2) * slip_y
        friction = self.TireMu[axle] * maximum(1 - self.TireMuLoad[axle] * (load / nominal - 1), 0.3)

        # One Magic Formula curve over the combined slip shares the friction between the two directions.
        slip = sqrt(demand_x**2 + demand_y**2 + 1e-24) / friction
        shape = self.TireShape[axle]
        stretched = slip / shape
        grip = sin(shape * atan(stretched - self.TireCurvature[axle] * (stretched - atan(stretched))))
        self.TireFx[i] = load / slip * grip * demand_x
        self.TireFy[i] = load / slip * grip * demand_y

        trail = self.TireTrail[axle] * clip(forward / _TRAIL_FADE_SPEED, -1, 1) / (1 + slip**2)
        return -trail * self.TireFy[i]

    def wheel_spin(self, i: int, axle: int) -> Any:
        """Assign the wheel's spin acceleration. Return the drive and brake torque, which the body reacts."""
        radius, inertia = self.WhlRadius[axle], self.WhlInertia[axle]
        unbraked = self.DrvTrq[i] - self.TireFx[i] * radius
        brake = maximum(self.BrkTrq[i], 0)
        capacity = brake + self.TireRollRes[axle] * radius * self.TireFz[i]
        # Dry friction: the torque that would stop the wheel, as far as brake and rolling resistance reach.
        friction = clip(unbraked + inertia / _STICKING_TIME * self.WhlOmega[i], -capacity, capacity)
        self.der.WhlOmega[i] = (unbraked - friction) / inertia
        return self.DrvTrq[i] - friction * brake / (capacity + 1e-9)
