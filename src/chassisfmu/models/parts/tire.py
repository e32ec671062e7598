from chassisfmu.modelling import Input, Model, Output, Parameter, Scalar, State, clip, maximum, sqrt

# At rest the carcass deflects no further than about where the force peaks, so a car that has slid to a halt
# does not spring back by a whole relaxation length. The limit reaches a locked wheel's slip at this speed.
_RESTING_SLIP_LIMIT = 2.0  # in slips at which a linear tyre would reach the friction limit
_FULL_SLIP_SPEED = 3.0  # m/s
# On ice that limit would vanish, and a spinning wheel would need ever shorter steps.
_LEAST_RESTING_FRICTION = 0.25
# Relaxation damps nothing at rest. This carcass damping takes over, and fades with speed.
_RESTING_DAMPING_TIME = 0.02  # s
_DAMPING_FADE_SPEED = 2.0  # m/s
_REVERSAL_SPEED = 1.0  # m/s


def direction_of(speed: Scalar) -> Scalar:
    """Return 1 when rolling forward and -1 in reverse, passing through 0 at rest."""
    return clip(speed / _REVERSAL_SPEED, -1, 1)


class Tire(Model):
    """What every tyre has: its ports, its vertical spring, and a carcass that builds up slip as it rolls.

    The axes lie in the road's plane at the contact point: x along the wheel, y to the right, z into the road.
    """

    side = Input("1", "-1 on a left wheel, 1 on a right one", default=-1)
    radius = Input("m", "Height of the wheel centre at the design position", default=0.31)
    static_load = Input("N", "Load at the design position", default=4000)
    compression = Input("m", "Compression beyond that of the design position")
    compression_rate = Input("m/s", "Rate of the compression")
    forward = Input("m/s", "Velocity over the road along the wheel, without its spin")
    sideways = Input("m/s", "Velocity over the road to the wheel's right")
    spin = Input("rad/s", "Spin rate of the wheel; positive is forward")
    inclination = Input("rad", "Lean against the road's normal; positive is top to the right")
    grip = Input("1", "Factor of the road on the friction", default=1, min=0)
    start_speed = Input("m/s", "Speed at which the run starts", optional=True)
    settling = Input("1", "1 while the start's equilibrium is sought, with the slips steady at once", optional=True)

    Kz = Parameter("N/m", "Vertical rate of the tyre", default=230e3, min=1)
    Cz = Parameter("N.s/m", "Vertical damping of the tyre", default=100, min=0)
    FzNom = Parameter("N", "Nominal load, at which the stiffnesses and friction hold", default=4000, min=1)
    Cx = Parameter("N", "Longitudinal slip stiffness at nominal load", default=80e3, min=1)
    Cy = Parameter("N/rad", "Cornering stiffness at nominal load", default=62e3, min=1)
    CamberStiffness = Parameter("N/rad", "Camber thrust per inclination at nominal load", default=3500, min=0)
    Mu = Parameter("1", "Peak friction at nominal load", default=1, min=0.01, max=5)
    RelaxX = Parameter("m", "Longitudinal relaxation length", default=0.3, min=0.01)
    RelaxY = Parameter("m", "Lateral relaxation length", default=0.5, min=0.01)
    Trail = Parameter("m", "Pneumatic trail at small slip", default=0.03, min=0)
    RollRes = Parameter("1", "Rolling resistance per load", default=0.012, min=0, max=1)

    SlipX = State("1", "Relaxed slip ratio; positive drives forward", nominal=0.01)
    SlipY = State("1", "Relaxed lateral slip; positive pushes right", nominal=0.01)

    Fx = Output("N", "Force of the road on the tyre, along the wheel")
    Fy = Output("N", "Force of the road on the tyre, across the wheel; positive is right")
    Fz = Output("N", "Load on the tyre", min=0)
    EffectiveRadius = Output("m", "Speed per spin rate at which the tread does not slide, at the present load")
    Mx = Output("N.m", "Overturning moment on the tyre", internal=True)
    Mz = Output("N.m", "Aligning moment on the tyre; positive turns it right")
    rolling_torque = Output("N.m", "Size of the torque that resists rolling", min=0, internal=True)
    loaded_radius = Output("m", "Lever of Fx and Fy about the wheel centre", internal=True)
    steady_slip = Output("1", "The SlipY that the tyre tends to", internal=True)
    # These two are for the start. They may follow from static_load and start_speed, and from no other input.
    free_slip = Output("1", "SlipX at which the tyre neither drives nor brakes", internal=True)
    rolling_radius = Output("m", "Speed per spin rate at that slip", internal=True)

    def load(self, rate_factor: Scalar = 1) -> Scalar:
        """Return the load. The damper never exceeds the spring, so it is continuous at touch-down and never pulls."""
        spring = maximum(self.static_load + rate_factor * self.Kz * self.compression, 0)
        return spring + clip(self.Cz * self.compression_rate, -spring, spring)

    def relaxed_slips(
        self, slide_x: Scalar, slide_y: Scalar, friction: Scalar, relax_x: Scalar, relax_y: Scalar
    ) -> tuple[Scalar, Scalar]:
        """Assign the slips' rates, and return the slips that the forces follow from.

        The slides are the tread's speeds over the road, with the signs of the forces. `friction` is without `grip`.
        Assign `free_slip` first.
        """
        speed = abs(self.forward)
        resting_friction = maximum(friction * self.grip, _LEAST_RESTING_FRICTION)
        slip_limit = _RESTING_SLIP_LIMIT * resting_friction * self.FzNom / self.Cx + (speed / _FULL_SLIP_SPEED) ** 2
        renewal = maximum(speed, sqrt(slide_x**2 + slide_y**2 + 1e-24) / slip_limit)
        self.der.SlipX = (slide_x - renewal * self.SlipX) / relax_x
        self.der.SlipY = (slide_y - renewal * self.SlipY) / relax_y
        self.steady_slip = slide_y / maximum(speed, _REVERSAL_SPEED)

        damping_time = _RESTING_DAMPING_TIME / (1 + (self.forward / _DAMPING_FADE_SPEED) ** 2)
        return (
            self.SlipX + damping_time * self.der.SlipX + self.settling * self.free_slip,
            self.SlipY + damping_time * self.der.SlipY + self.settling * self.steady_slip,
        )

    def direction(self) -> Scalar:
        return direction_of(self.forward)
