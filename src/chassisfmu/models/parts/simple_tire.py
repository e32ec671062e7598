from chassisfmu.modelling import Output, Parameter, atan, maximum, sin, sqrt
from chassisfmu.models.parts.tire import Tire

_LEAST_GRIP = 1e-12  # the slip is divided by the friction
_LEAST_FRICTION_SHARE = 0.3  # A straight line over the load would reach zero.


class SimpleTire(Tire):
    """A tyre from a few numbers: one Magic Formula curve over the combined slip shares the friction.

    Camber thrust enters as lateral slip, so it relaxes and saturates with it.
    """

    CyPeakLoad = Parameter("1", "Load at which cornering stiffness peaks, in nominal loads", default=2, min=0.5)
    MuLoad = Parameter("1", "Share of the friction that one more nominal load takes away", default=0.1, min=0, max=0.5)
    Shape = Parameter("1", "Magic Formula shape factor C", default=1.4, min=1, max=1.99)
    Curvature = Parameter("1", "Magic Formula curvature factor E", default=-0.2, min=-10, max=1)

    LoadOutOfRange = Output(
        "1",
        "The tyre's load is so large that its friction falls no further",
        type="Boolean",
        warning="this tyre's load is so far above its nominal one that its friction is held, and falls no further",
    )
    beyond_data = Output("1", "The tyre is beyond the range of its formula", type="Boolean", internal=True)

    def equations(self) -> None:
        self.Fz = self.load()
        self.loaded_radius = self.rolling_radius = self.EffectiveRadius = self.radius
        self.free_slip = 0
        self.rolling_torque = self.RollRes * self.radius * self.Fz

        slide_x = self.spin * self.radius - self.forward
        slide_y = self.CamberStiffness / self.Cy * self.inclination * abs(self.forward) - self.sideways
        slip_x, slip_y = self.relaxed_slips(slide_x, slide_y, self.Mu, self.RelaxX, self.RelaxY)

        # The forces per load that a linear tyre would give.
        relative_load, peak = self.Fz / self.FzNom, self.CyPeakLoad
        demand_x = self.Cx / self.FzNom * slip_x
        demand_y = self.Cy / self.FzNom * (peak**2 + 1) / (peak**2 + relative_load**2) * slip_y
        friction_share = 1 - self.MuLoad * (relative_load - 1)
        friction = self.Mu * maximum(self.grip, _LEAST_GRIP) * maximum(friction_share, _LEAST_FRICTION_SHARE)
        self.LoadOutOfRange = self.beyond_data = friction_share < _LEAST_FRICTION_SHARE

        slip = sqrt(demand_x**2 + demand_y**2 + 1e-24) / friction
        stretched = slip / self.Shape
        friction_used = sin(self.Shape * atan(stretched - self.Curvature * (stretched - atan(stretched))))
        self.Fx = self.Fz / slip * friction_used * demand_x
        self.Fy = self.Fz / slip * friction_used * demand_y
        self.Mx = 0
        self.Mz = -self.Trail * self.direction() / (1 + slip**2) * self.Fy
