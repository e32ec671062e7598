"""Engineering figures from FMUs and their runs: modes, ride comfort, road holding and handling."""

from chassisfmu.figures.assessment import Assessment
from chassisfmu.figures.comfort import weighted_rms, weighting
from chassisfmu.figures.handling import step_response, understeer_gradient
from chassisfmu.figures.linear import Linear, Mode, linearise
from chassisfmu.figures.manoeuvres import ramp_steer, ride, step_steer
from chassisfmu.figures.rig import kinematics
from chassisfmu.figures.standard.braking import braking, split_braking
from chassisfmu.figures.standard.constant_radius import constant_radius
from chassisfmu.figures.standard.four_post import four_post
from chassisfmu.figures.standard.lane_change import lane_change
from chassisfmu.figures.standard.sine_with_dwell import sine_with_dwell
from chassisfmu.figures.surveys import Survey, survey
from chassisfmu.figures.tires import tire_forces

__all__ = [
    "Assessment",
    "Linear",
    "Mode",
    "Survey",
    "braking",
    "constant_radius",
    "four_post",
    "kinematics",
    "lane_change",
    "linearise",
    "ramp_steer",
    "ride",
    "sine_with_dwell",
    "split_braking",
    "step_response",
    "step_steer",
    "survey",
    "tire_forces",
    "understeer_gradient",
    "weighted_rms",
    "weighting",
]
