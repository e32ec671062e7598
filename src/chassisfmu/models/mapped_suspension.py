from chassisfmu.modelling import Bus, Input, Output
from chassisfmu.models.suspension import Suspension, tracks

_VECTORS = (3, tracks)


class MappedSuspension(Suspension):
    """Massless, table-driven independent suspension for any number of axles and tracks.

    SAE J670 axes: x forward, y right, z down. Tracks are numbered axle by axle, from left to right.
    Positive toe is toe-in; positive camber is top outboard. It has no state.
    """

    WhlPz = Input("m", "Vertical position of the wheel; positive is down", shape=tracks)
    WhlRe = Input("m", "Effective radius of the wheel", shape=tracks)
    WhlVz = Input("m/s", "Vertical velocity of the wheel", shape=tracks)
    WhlFx = Input("N", "Longitudinal force of the road on the wheel", shape=tracks)
    WhlFy = Input("N", "Lateral force of the road on the wheel", shape=tracks)
    WhlM = Input("N.m", "Moment on the wheel about x, y, z", shape=_VECTORS)
    VehP = Input("m", "Position x, y, z of the body at the track", shape=_VECTORS)
    VehV = Input("m/s", "Velocity x, y, z of the body at the track", shape=_VECTORS)

    VehF = Output("N", "Force x, y, z on the body", shape=_VECTORS)
    VehM = Output("N.m", "Moment x, y, z on the body", shape=_VECTORS)
    WhlF = Output("N", "Force x, y, z on the wheel", shape=_VECTORS)
    WhlV = Output("m/s", "Velocity x, y, z of the wheel", shape=_VECTORS)
    WhlAng = Output("rad", "Camber, caster and toe", shape=_VECTORS)
    WhlSteer = Output("rad", "Angle of the wheel to the body's x axis, toe included; positive is right", shape=tracks)

    Info = Bus(
        Camber=Output("rad", "Camber; positive is top outboard", shape=tracks),
        Caster=Output("rad", "Caster", shape=tracks),
        Toe=Output("rad", "Toe; positive is toe-in", shape=tracks),
        Height=Output("m", "Suspension height: NominalHeight less the compression", shape=tracks),
        Power=Output("W", "Dissipated power, from the table", shape=tracks),
        Energy=Output("J", "Stored energy, from the table", shape=tracks),
        VehF=Output("N", "The same as VehF", shape=_VECTORS),
        VehM=Output("N.m", "The same as VehM", shape=_VECTORS),
        WhlF=Output("N", "The same as WhlF", shape=_VECTORS),
        WhlP=Output("m", "Position x, y of the wheel, and its radius plus the suspension height", shape=_VECTORS),
        WhlV=Output("m/s", "The same as WhlV", shape=_VECTORS),
        WhlAng=Output("rad", "The same as WhlAng", shape=_VECTORS),
    )

    def equations(self) -> None:
        compressions = [body - wheel for body, wheel in zip(self.VehP[3, :], self.WhlPz, strict=True)]
        rates = [body - wheel for body, wheel in zip(self.VehV[3, :], self.WhlVz, strict=True)]
        info = self.Info

        for i, strut in enumerate(self.struts(compressions, rates), 1):
            fx, fy = self.WhlFx[i], self.WhlFy[i]
            info.WhlF[:, i] = self.WhlF[:, i] = fx, fy, strut.force
            info.VehF[:, i] = self.VehF[:, i] = fx, fy, -strut.force
            info.VehM[:, i] = self.VehM[:, i] = strut.body_moment(self.WhlRe[i], fx, fy, self.WhlM[:, i])
            info.WhlV[:, i] = self.WhlV[:, i] = self.VehV[1, i], self.VehV[2, i], self.WhlVz[i]
            info.WhlAng[:, i] = self.WhlAng[:, i] = strut.angles
            info.WhlP[:, i] = self.VehP[1, i], self.VehP[2, i], self.WhlRe[i] + strut.height
            info.Camber[i], info.Caster[i], info.Toe[i] = strut.angles
            info.Height[i], info.Power[i], info.Energy[i] = strut.height, strut.power, strut.energy
            self.WhlSteer[i] = strut.steer
