"""Which charts the report shows of a car, and the frequency responses among them."""

import numpy as np

from chassisfmu.charts.chart import FREQUENCY, Chart, Line
from chassisfmu.figures import Linear
from chassisfmu.figures.charts import RIDE_BAND, charts_of
from chassisfmu.report.car import Car

_RIDE_BAND = np.geomspace(*RIDE_BAND, 240)
_HANDLING_BAND = np.geomspace(0.1, 4, 120)
_BOUNCE = "Body bounce per road height"
_SUMMARY = (_BOUNCE, "Step steer: yaw rate", "Ramp steer: understeer")


def of_tests(car: Car, *names: str) -> list[Chart]:
    return [chart for name in names if name in car.tests for chart in charts_of(car.tests[name])]


def ride(car: Car) -> list[Chart]:
    responses = [(_BOUNCE, "mm/mm", "bounce", 1.0), ("Front tyre load per road height", "N/mm", "tire_load", 1e-3)]
    model = car.ride_model
    charts = [
        Chart(title, FREQUENCY, f"Gain [{unit}]", [Line(_RIDE_BAND, scale * _road_gain(model, role))], from_zero=True)
        for title, unit, role, scale in responses
        if model and model.roles.has("road_height", role)
    ]
    return charts + of_tests(car, "ride")


def handling(car: Car) -> list[Chart]:
    step, ramp = of_tests(car, "step_steer"), of_tests(car, "ramp_steer")
    return [*step, *ramp[:1], *(_yaw_response(car.handling_model) if car.handling_model else []), *ramp[1:]]


def summary(car: Car) -> list[Chart]:
    return [chart for chart in (*ride(car), *handling(car)) if chart.title in _SUMMARY]


def _road_gain(model: Linear, role: str) -> np.ndarray:
    """Of an array, that of the first element."""
    name = model.roles[role]
    output = name if name in model.outputs else f"{name}[1]"
    return np.abs(model.frequency_response(model.roles["road_height"], output, _RIDE_BAND))


def _yaw_response(model: Linear) -> list[Chart]:
    front_wheels = [name for name in model.inputs if name.partition("[")[0] == model.roles["steering"]][:2]
    response = model.frequency_response(front_wheels, model.roles["yaw_rate"], _HANDLING_BAND)
    gain, phase = (
        Line(_HANDLING_BAND, np.abs(response)),
        Line(_HANDLING_BAND, np.degrees(np.unwrap(np.angle(response)))),
    )
    return [
        Chart("Yaw rate per wheel angle", FREQUENCY, "Gain [1/s]", [gain], from_zero=True),
        Chart("Yaw rate after wheel angle", FREQUENCY, "Phase [deg]", [phase]),
    ]
