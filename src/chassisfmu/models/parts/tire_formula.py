"""The steady-state Magic Formula without turn slip: PAC2002 and MF 5.2, 6.1 and 6.2 in one set of equations.

The symbols are Pacejka's. The axes are those of tyre property files (ISO): x forward, y left, z up.
`kappa` is the slip ratio, and `alpha` is the tangent of the slip angle, which gives a negative Fy where positive.
"""

from types import SimpleNamespace
from typing import NamedTuple

from chassisfmu.modelling import Scalar, clip, cos, maximum, minimum, sign, sin, sqrt, where
from chassisfmu.models.parts.quick_maths import atan, exp, log, small_sin
from chassisfmu.models.parts.tire_coefficients import RANGES

_LIGHTEST = 1e-6  # in nominal loads; it keeps the stiffnesses per load finite when the tyre lifts off
_FLATTEST = 0.05  # in nominal pressures
_TWO_BY_PI = 0.6366197723675814


class Forces(NamedTuple):
    Fx: Scalar
    Fy: Scalar
    Mx: Scalar
    Mz: Scalar


class _PureSlip(NamedTuple):
    """One direction's force per load, with no slip in the other."""

    force: Scalar
    stiffness: Scalar
    peak: Scalar
    free_rolling: Scalar  # the force with no slip at all, which the shifts give


class Formula:
    """A tyre at one load, inclination and pressure.

    `direction` goes from 1 when the tyre rolls forward to -1 when it reverses. A tyre that reverses is its own mirror
    image, and one at rest has no shifts, which come from rolling.
    """

    def __init__(
        self, c: SimpleNamespace, load: Scalar, pressure: Scalar, inclination: Scalar = 0.0, direction: Scalar = 1.0
    ) -> None:
        self.c, self.load, self.direction = c, load, direction
        # Below the least load it is the forces per load that are held, so that a lifted tyre has none.
        least_load, most_load = _held_within(c, "load")
        nominal_load = c.LFZO * c.FNOMIN
        self.Fz = minimum(load, most_load)
        self.nominal_loads = maximum(self.Fz / nominal_load, maximum(least_load / nominal_load, _LIGHTEST))
        self.dfz = self.nominal_loads - 1
        self.gamma = clip(inclination, *_held_within(c, "inclination"))
        self.sin_gamma = small_sin(self.gamma)
        pressure = clip(pressure, *_held_within(c, "pressure"))
        self.dpi = where(c.NOMPRES > 0, maximum(pressure / maximum(c.NOMPRES, 1e-9), _FLATTEST) - 1, 0)

    def slip_stiffness(self) -> Scalar:
        """Return the stiffness per load, as `cornering_stiffness` and `camber_stiffness` do."""
        c, dfz, dpi = self.c, self.dfz, self.dpi
        return (c.PKX1 + c.PKX2 * dfz) * exp(c.PKX3 * dfz) * (c.LKX * (1 + c.PPX1 * dpi + c.PPX2 * dpi**2))

    def free_slip_ratio(self) -> Scalar:
        """Return the slip ratio that cancels the shifts of Fx."""
        pure = self._pure_longitudinal(0.0)
        return -pure.free_rolling / pure.stiffness

    def cornering_stiffness(self, gamma: Scalar = 0.0) -> Scalar:
        c, dpi = self.c, self.dpi
        peak_load = (c.PKY2 + c.PKY5 * gamma**2) * (1 + c.PPY2 * dpi)
        over_load = sin(c.PKY4 * atan(self.nominal_loads / peak_load)) / self.nominal_loads
        return c.PKY1 * c.LKY * (1 + c.PPY1 * dpi) * (1 - c.PKY3 * abs(gamma)) * over_load

    def camber_stiffness(self) -> Scalar:
        by_shifts = self.cornering_stiffness() * self.c.PHY3 * self.c.LKYC + self._camber_lift()
        return where(self.c.version_6, self._stated_camber_stiffness(), by_shifts) * self.c.LGAY

    def lateral_friction(self, gamma: Scalar = 0.0) -> Scalar:
        c, dpi = self.c, self.dpi
        return (c.PDY1 + c.PDY2 * self.dfz) * (1 - c.PDY3 * gamma**2) * (c.LMUY * (1 + c.PPY3 * dpi + c.PPY4 * dpi**2))

    def longitudinal_friction(self) -> Scalar:
        c, dpi = self.c, self.dpi
        by_camber = 1 - c.PDX3 * c.LGAX**2 * self.gamma**2
        return (c.PDX1 + c.PDX2 * self.dfz) * by_camber * (c.LMUX * (1 + c.PPX3 * dpi + c.PPX4 * dpi**2))

    def peak_trail(self) -> Scalar:
        c, gamma = self.c, self.gamma * self.c.LGAZ
        size = c.UNLOADED_RADIUS / c.FNOMIN * c.LTR * (1 - c.PPZ1 * self.dpi)  # FNOMIN without LFZO
        return size * self.Fz * (c.QDZ1 + c.QDZ2 * self.dfz) * (1 + c.QDZ3 * gamma + c.QDZ4 * gamma**2)

    def rolling_torque(self, Fx: Scalar, speed: Scalar) -> Scalar:
        """-My of a tyre that rolls forward."""
        c = self.c
        loads, speeds = maximum(self.load / c.FNOMIN, _LIGHTEST), speed / c.LONGVL
        share = c.QSY1 + c.QSY2 / c.FNOMIN * Fx + c.QSY3 * speeds + c.QSY4 * (speeds**2) ** 2
        share = share + (c.QSY5 + c.QSY6 * loads) * self.gamma**2
        size = c.UNLOADED_RADIUS * c.LMY * exp(c.QSY8 * log(1 + self.dpi))
        return size * self.load * share * exp((c.QSY7 - 1) * log(loads))

    def relaxation_lengths(self) -> tuple[Scalar, Scalar]:
        """MF 5.2 states them. In MF 6 they are the slip stiffnesses over the carcass's."""
        c, dfz, gamma = self.c, self.dfz, self.sin_gamma * self.c.LGAY
        stated_x = c.UNLOADED_RADIUS / c.FNOMIN * c.LSGKP * self.Fz * (c.PTX1 + c.PTX2 * dfz) * exp(-c.PTX3 * dfz)
        over_load = 2 * c.PTY2 * self.nominal_loads / (c.PTY2**2 + self.nominal_loads**2)  # sin(2 atan(x))
        stated_y = c.UNLOADED_RADIUS * c.LFZO * c.LSGAL * c.PTY1 * over_load * (1 - c.PKY3 * abs(gamma))
        carcass_x = c.LONGITUDINAL_STIFFNESS * (1 + c.PCFX3 * self.dpi) * (1 + (c.PCFX1 + c.PCFX2 * dfz) * dfz)
        carcass_y = c.LATERAL_STIFFNESS * (1 + c.PCFY3 * self.dpi) * (1 + (c.PCFY1 + c.PCFY2 * dfz) * dfz)
        return (
            where(c.PTX1 > 0, stated_x, abs(self.Fz * self.slip_stiffness()) / maximum(carcass_x, 1)),
            where(c.PTY1 > 0, stated_y, abs(self.Fz * self.cornering_stiffness(gamma)) / maximum(carcass_y, 1)),
        )

    def pressure_effect_on_rate(self) -> Scalar:
        return 1 + self.c.PFZ1 * self.dpi

    def deflection(self) -> Scalar:
        """The load is quadratic in it, with the slope VERTICAL_STIFFNESS at FNOMIN."""
        return 2 * self.load / (self.vertical_rate() + self._rate_at(0.0))

    def vertical_rate(self) -> Scalar:
        return self._rate_at(self.load)

    def rolling_radius(self, free_radius: Scalar, speed: Scalar) -> Scalar:
        c, loads = self.c, self.load / self.c.FNOMIN
        growth = c.UNLOADED_RADIUS * c.Q_V1 / c.LONGVL**2 * speed**2
        nominal_deflection = c.FNOMIN / (c.VERTICAL_STIFFNESS * self.pressure_effect_on_rate())
        return free_radius + growth - nominal_deflection * (c.DREFF * atan(c.BREFF * loads) + c.FREFF * loads)

    def forces(self, kappa: Scalar, alpha: Scalar, cos_alpha: Scalar, grip: Scalar, stretch: Scalar) -> Forces:
        """`grip` scales the forces. So that the slopes stay, the slips come multiplied by its inverse, `stretch`."""
        c, dfz, Fz = self.c, self.dfz, self.Fz * grip
        gamma = self.sin_gamma * c.LGAY
        along, across = self._pure_longitudinal(kappa), self._pure_lateral(alpha, gamma, stretch)

        slope = (c.RBX1 + c.RBX3 * gamma**2) * c.LXAL * _cos_atan(c.RBX2 * kappa)
        Gx = _weight(slope, c.RCX1, c.REX1 + c.REX2 * dfz, alpha, c.RHX1)
        slope = (c.RBY1 + c.RBY4 * gamma**2) * c.LYKA * _cos_atan(c.RBY2 * (alpha - c.RBY3))
        Gy = _weight(slope, c.RCY1, c.REY1 + c.REY2 * dfz, kappa, (c.RHY1 + c.RHY2 * dfz) * self.direction)
        induced_peak = across.peak * (c.RVY1 + c.RVY2 * dfz + c.RVY3 * gamma) * _cos_atan(c.RVY4 * alpha)
        induced = induced_peak * sin(c.RVY5 * atan(c.RVY6 * kappa)) * c.LVYKA * self.direction

        # An estimated weight leaves alone what the file does say: the force where only the other direction slips.
        Fx = Fz * (Gx * along.force + c.estimated_x * (1 - Gx) * along.free_rolling)
        kept = c.estimated_y * (1 - Gy) * across.free_rolling * minimum(grip, 1)  # on ice, within the friction
        Fy = Fz * (Gy * across.force + kept + induced)

        # In MF 6, camber thrust has no trail.
        trailing = Gy * self._pure_lateral(alpha, gamma * (1 - c.version_6), stretch).force + kept
        kappa_as_alpha = along.stiffness / across.stiffness * kappa
        trail = self._trail(alpha, kappa_as_alpha)
        residual = self._residual_torque(alpha, kappa_as_alpha, across)
        arm = c.SSZ1 + c.SSZ2 / c.FNOMIN * Fy + (c.SSZ3 + c.SSZ4 * dfz) * self.gamma
        Mz = Fz * (residual - trail * trailing) * cos_alpha * self.direction + c.UNLOADED_RADIUS * c.LS * arm * Fx
        return Forces(Fx, Fy, self._overturning_moment(Fy), Mz)

    def _pure_longitudinal(self, kappa: Scalar) -> _PureSlip:
        c, dfz = self.c, self.dfz
        K, C, D = self.slip_stiffness(), c.PCX1 * c.LCX, self.longitudinal_friction()
        SH = (c.PHX1 + c.PHX2 * dfz) * c.LHX * self.direction
        SV = (c.PVX1 + c.PVX2 * dfz) * (c.LVX * c.LMUX) * self.direction
        E = (c.PEX1 + (c.PEX2 + c.PEX3 * dfz) * dfz) * c.LEX * (1 - c.PEX4 * sign(kappa + SH) * self.direction)
        return _PureSlip(D * sin(_angle(K / (C * D) * (kappa + SH), C, E)) + SV, K, D, K * SH + SV)

    def _pure_lateral(self, alpha: Scalar, gamma: Scalar, stretch: Scalar) -> _PureSlip:
        c, dfz, rolling = self.c, self.dfz, abs(self.direction)
        K, C, D = self.cornering_stiffness(gamma), c.PCY1 * c.LCY, self.lateral_friction(gamma)
        # The vertical shift falls with the friction. The horizontal one makes up the camber stiffness.
        stated = where(c.version_6, self._stated_camber_stiffness(), self._camber_lift())
        by_camber = c.PHY3 * c.LKYC * stretch + (stated * stretch - self._camber_lift()) / K
        SH = ((c.PHY1 + c.PHY2 * dfz) * c.LHY + by_camber * gamma) * rolling
        SV = ((c.PVY1 + c.PVY2 * dfz) * (c.LVY * c.LMUY) + self._camber_lift() * gamma) * rolling
        E = (c.PEY1 + c.PEY2 * dfz) * c.LEY * (1 + c.PEY5 * gamma**2 - (c.PEY3 + c.PEY4 * gamma) * sign(alpha + SH))
        return _PureSlip(D * sin(_angle(K / (C * D) * (alpha + SH), C, E)) + SV, K, D, K * SH + SV)

    def _camber_lift(self) -> Scalar:
        """The vertical shift of Fy, per load and inclination."""
        c = self.c
        return (c.PVY3 + c.PVY4 * self.dfz) * (c.LKYC * c.LMUY)

    def _stated_camber_stiffness(self) -> Scalar:
        c = self.c
        return (c.PKY6 + c.PKY7 * self.dfz) * (c.LKYC * (1 + c.PPY5 * self.dpi))

    def _trail(self, alpha: Scalar, kappa_as_alpha: Scalar) -> Scalar:
        c, dfz, gamma = self.c, self.dfz, self.gamma * self.c.LGAZ
        shifted = alpha + c.QHZ1 + c.QHZ2 * dfz + (c.QHZ3 + c.QHZ4 * dfz) * gamma
        by_camber = 1 + c.QBZ4 * gamma + c.QBZ5 * abs(gamma) + c.QBZ6 * gamma**2
        B = (c.QBZ1 + (c.QBZ2 + c.QBZ3 * dfz) * dfz) * by_camber * (c.LKY / c.LMUY)
        asymmetry = (c.QEZ4 + c.QEZ5 * gamma) * _TWO_BY_PI * atan(B * c.QCZ1 * shifted)
        E = (c.QEZ1 + (c.QEZ2 + c.QEZ3 * dfz) * dfz) * (1 + asymmetry)
        tangent = shifted * (1 + shifted**2 / 3)  # the series will do, and has no pole
        equivalent_angle = atan(sqrt(tangent**2 + kappa_as_alpha**2 + 1e-24))
        return self.peak_trail() * cos(_angle(B * equivalent_angle, c.QCZ1, E))

    def _residual_torque(self, alpha: Scalar, kappa_as_alpha: Scalar, across: _PureSlip) -> Scalar:
        """Return the residual torque per load."""
        c, dfz, gamma = self.c, self.dfz, self.sin_gamma * self.c.LGAZ
        by_camber = (c.QDZ8 + c.QDZ9 * dfz) * (1 + c.PPZ2 * self.dpi) + (c.QDZ10 + c.QDZ11 * dfz) * abs(gamma)
        D = c.UNLOADED_RADIUS * c.LMUY * ((c.QDZ6 + c.QDZ7 * dfz) * c.LRES + by_camber * gamma * c.LKZC)
        B = c.QBZ9 * c.LKY / c.LMUY + c.QBZ10 * across.stiffness / across.peak
        shifted = alpha + across.free_rolling / across.stiffness
        return D / sqrt(1 + B**2 * (shifted**2 + kappa_as_alpha**2))

    def _overturning_moment(self, Fy: Scalar) -> Scalar:
        c, gamma = self.c, self.gamma
        loads, side_loads = self.Fz / c.FNOMIN, Fy / c.FNOMIN
        by_camber = c.QSX10 * atan(c.QSX11 * loads) - c.QSX2 * (1 + c.PPMX1 * self.dpi) - c.QSX12 * abs(gamma)
        mixed = cos(c.QSX5 * atan((c.QSX6 * loads) ** 2)) * sin(c.QSX7 * gamma + c.QSX8 * atan(c.QSX9 * side_loads))
        arm = c.QSX1 * c.LVMX + by_camber * gamma + c.QSX3 * side_loads + c.QSX4 * mixed
        return c.UNLOADED_RADIUS * c.LMX * (self.Fz * arm + Fy * (c.QSX13 + c.QSX14 * abs(gamma)))

    def _rate_at(self, load: Scalar) -> Scalar:
        c, pressure_effect = self.c, self.pressure_effect_on_rate()
        growth = 4 * c.Q_FZ2 * c.FNOMIN / c.UNLOADED_RADIUS**2
        square = c.VERTICAL_STIFFNESS**2 + growth * (load / pressure_effect - c.FNOMIN)
        return pressure_effect * sqrt(maximum(square, 0))


def _held_within(c: SimpleNamespace, quantity: str) -> list[Scalar]:
    """A fit says nothing beyond the range that it was made for, unless its user extends it."""
    keys, _, widest = RANGES[quantity]
    return [where(c.extends, end, getattr(c, key)) for key, end in zip(keys, widest, strict=True)]


def _angle(x: Scalar, C: Scalar, E: Scalar) -> Scalar:
    """The argument of the formula's sine or cosine. With E above 1 the curve would turn back and change its sign."""
    return C * atan(x - minimum(E, 1) * (x - atan(x)))


def _weight(B: Scalar, C: Scalar, E: Scalar, slip: Scalar, shift: Scalar) -> Scalar:
    """The share of a force that slip in the other direction leaves. Below zero, sliding would drive the car."""
    return maximum(cos(_angle(B * (slip + shift), C, E)) / cos(_angle(B * shift, C, E)), 0)


def _cos_atan(x: Scalar) -> Scalar:
    return 1 / sqrt(1 + x**2)
