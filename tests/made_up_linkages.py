"""Made-up linkages, in SAE axes and mm, and a vehicle file around any of them."""

import json

STRUT = {  # with its rack ahead of the axle
    "wheel_centre": [0, -760, -300],
    "lower_front": [40, -350, -190],
    "lower_rear": [-290, -360, -205],
    "lower_outer": [15, -715, -175],
    "strut_top": [-60, -570, -850],
    "strut_lower": [-10, -630, -420],
    "tie_inner": [125, -335, -232],
    "tie_outer": [140, -725, -215],
    "spring_body": [-60, -590, -830],
    "spring_wheel": [-25, -640, -560],
}
SEMI_TRAILING = {
    "wheel_centre": [0, -720, -300],
    "pivot_outer": [430, -560, -320],
    "pivot_inner": [330, -250, -320],
    "spring_body": [90, -520, -620],
    "spring_wheel": [90, -520, -270],
}
FIVE_LINKS = {
    "wheel_centre": [0, -770, -310],
    "link1_inner": [200, -430, -420],
    "link1_outer": [10, -670, -440],
    "link2_inner": [-110, -380, -425],
    "link2_outer": [-60, -680, -450],
    "link3_inner": [350, -420, -235],
    "link3_outer": [55, -700, -180],
    "link4_inner": [-90, -220, -210],
    "link4_outer": [-30, -710, -185],
    "tie_inner": [-190, -290, -300],
    "tie_outer": [-150, -700, -295],
    "spring_body": [-50, -520, -600],
    "spring_wheel": [-48, -563, -192.5],
}
TWIST_BEAM = {
    "wheel_centre": [0, -740, -300],
    "pivot": [450, -560, -300],
    "beam": [270, 0, -300],
    "spring_body": [0, -590, -640],
    "spring_wheel": [0, -590, -280],
}
SOLID = {  # on a parallelogram, with a level Panhard rod
    "wheel_centre": [0, -800, -370],
    "link1_body": [700, -500, -270],
    "link1_axle": [0, -500, -270],
    "link2_body": [700, 500, -270],
    "link2_axle": [0, 500, -270],
    "link3_body": [700, 0, -520],
    "link3_axle": [0, 0, -520],
    "link4_body": [-150, -500, -430],
    "link4_axle": [-150, 500, -430],
    "spring_body": [0, -550, -820],
    "spring_wheel": [0, -550, -450],
}
KNUCKLES = {
    "kingpin_upper": [-10, -680, -470],
    "kingpin_lower": [10, -710, -270],
    "tie_outer": [-170, -660, -300],
    "drag_inner": [180, -400, -440],
    "drag_outer": [180, 690, -430],
}


def axle_text(kind, points, more="", axes="SAE", keys="", unit="mm"):
    """`more` are keys of the axle, and `keys` those of its hardpoints."""
    rows = "".join(f"points.{name} = {json.dumps(list(at))}\n" for name, at in points.items())
    head = f'type = "{kind}"\naxes = "{axes}"\nunit = "{unit}"\n{keys}\n'
    return f"[[axle]]\nspring = 30000\ndamper = 2000\n{more}\n[axle.hardpoints]\n{head}{rows}"
