"""The suspension as FullVehicle has it."""

from collections.abc import Iterable
from dataclasses import replace

from chassisfmu.modelling import Input, Layout, Output, Scalar
from chassisfmu.models.parts.suspension import Suspension, TrackLookup


class CarSuspension(Suspension):
    """The suspension of two axles with two wheels each."""

    NumAxl = replace(Suspension.NumAxl, min=2, max=2)
    NumTracksByAxl = replace(Suspension.NumTracksByAxl, min=2, max=2)

    beyond_data = Input("1", "The wheel is beyond the data of its path or tyre", type="Boolean", shape=4)

    OutOfRange = replace(
        Suspension.OutOfRange,
        description="The car is beyond a table's breakpoints, a curve's data or a range of a tyre's file",
        warning="the car left the data of its suspension or tyres",
    )

    def equations(self) -> None:
        super().equations()
        for beyond in self.beyond_data:
            self.OutOfRange |= beyond


class LinkedSuspension(CarSuspension):
    """Springs, dampers and bars alone, since the linkages give the angles. `force` is the bar's."""

    StrgAng = replace(
        Suspension.StrgAng, description="Steering wheel angle over SteeringRatio; the mean of the two counts"
    )
    spring_travel = Input("m", "Compression in straight bounce at which the spring is as long", shape=4)
    damper_rate = Input("m/s", "Rate of the same compression of the damper", shape=4)

    spring_force = Output("N", "Force of spring and stops", shape=4, internal=True)
    damper_force = Output("N", "Force of the damper", shape=4, internal=True)

    StrgHgtSlp = CamberStrgSlp = CasterStrgSlp = ToeStrgSlp = CasterLeanEnByAxl = MirrorRight = None
    energy = power = camber = design_camber = caster = toe = steer = straight_steer = None

    @classmethod
    def problems(cls, layout: Layout) -> Iterable[str]:
        yield from super().problems(layout)
        if list(layout.StrgEnByAxl) != [True, False]:
            yield "StrgEnByAxl: a rack steers the front axle, and no other"

    def look_up(self, i: int, axle: int, is_right: bool, delta: Scalar | None) -> TrackLookup:
        travel, rate = self.spring_travel[i], self.damper_rate[i]
        at_rest, moving = (self.f_susp_fmz(travel, speed, 0, axle, channels=("force",)) for speed in (0, rate))
        self.spring_force[i], self.damper_force[i], self.force[i] = at_rest.force, moving.force - at_rest.force, 0
        self.OutOfRange |= moving.outside
        return TrackLookup(self.compression[i], travel, rate, 0)
