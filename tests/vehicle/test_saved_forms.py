"""One made-up damper curve gives the same FMU outputs however it was saved."""

import numpy as np
import pytest
from driver import Instance
from files.writers import save_v5, save_v73, save_workbook

import chassisfmu

SPEED = np.array([-1.0, -0.5, -0.125, 0, 0.125, 0.5, 1.0])
FORCE = np.array([-2400.0, -1500.5, -510, 0, 320, 800.25, 1250])
POINTS = list(zip(SPEED.tolist(), FORCE.tolist(), strict=True))
APART = list(zip(SPEED[3:].tolist(), FORCE[3:].tolist(), (-FORCE[3::-1] + 0).tolist(), strict=True))


def text(header, rows=POINTS, separator=","):
    return "".join(f"{line}\n" for line in [header, *(separator.join(map(str, row)) for row in rows)])


CLEAN = text("speed [m/s],force [N]")
FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "title rows": "Damper 7, front\nTemperature,40\n\n" + CLEAN,
    "row of units": text("Velocity,Damper force\nm/s,N"),
    "upper case": CLEAN.upper(),
    "lower case": CLEAN.lower(),
    "mm/s and kN": text("v_mm_s,F_kN", [(v * 1e3, f / 1e3) for v, f in POINTS]),
    "in/s and lbf": text("Velocity (in/s),Load (lbf)", [(v / 0.0254, f / 4.4482216152605) for v, f in POINTS]),
    "reversed": text("speed [m/s],force [N]", POINTS[::-1]),
    "unsorted and repeated": text("speed [m/s],force [N]", POINTS[::2] + POINTS[1::2] + POINTS[:2]),
    "without its zero": text("speed [m/s],force [N]", POINTS[:3] + POINTS[4:]),
    "columns swapped, in German": text("Kraft [N],Geschwindigkeit [m/s]", [(f, v) for v, f in POINTS]),
    "two positive columns": text("speed [m/s],bump [N],rebound [N]", APART),
    "rebound negative": text("v [m/s],Compression Force [N],Rebound Force [N]", [(v, b, -r) for v, b, r in APART]),
    "a speed for each": text(
        "bump speed [m/s],bump force [N],rebound speed [m/s],rebound force [N]", [(v, b, -v, -r) for v, b, r in APART]
    ),
    "file says rebound is positive": text("# rebound positive\nspeed [m/s],force [N]", [(-v, -f) for v, f in POINTS]),
    "file says both signs": "Compression positive, rebound negative\n" + CLEAN,
}
VECTORS = {"speed_mps": SPEED, "force_N": FORCE}
OTHER_FORMS = {
    "workbook": '{ file = "dyno.xlsx", sheet = "Front" }',
    "MAT v5": '{ file = "v5.mat" }',
    "MAT v7.3": '{ file = "v73.mat" }',
    "inline": f"{{ points = {[list(point) for point in POINTS]} }}",
    "inline, apart": f'{{ points = {[[v * 1e3, f"{b} N", r] for v, b, r in APART]}, units.speed = "mm/s" }}',
    "all stated": '{ file = "data.csv", columns = { speed = 2, force = 1 }, '
    'units = { speed = "m/s", force = "N" }, signs.force = -1 }',
}


@pytest.mark.parametrize("form", [*FORMS, *OTHER_FORMS])
def test_the_fmu_gives_the_users_points(axle, tmp_path, form):
    save_workbook(
        tmp_path / "dyno.xlsx", {"Rear": [[1, 2]], "Front": [["Dyno"], ["Speed", "Force"], ["m/s", "N"], *POINTS]}
    )
    save_v5(tmp_path / "v5.mat", VECTORS)
    save_v73(tmp_path / "v73.mat", VECTORS)
    data = FORMS.get(form, text("", [(-f, v) for v, f in POINTS], " "))
    loaded = axle(data, damper=OTHER_FORMS.get(form, '{ file = "data.csv" }'))
    assert not loaded.warnings

    (path,) = chassisfmu.build(loaded.configurations["MappedSuspension"], kind="native", out=tmp_path)
    with Instance(path) as fmu:
        fmu.start()
        for speed in [*SPEED, -0.7, 0.03]:
            fmu.set({"VehV[3,1]": speed})
            expected = np.interp(speed, SPEED, FORCE)
            assert fmu["WhlF[3,1]"] == pytest.approx(expected, abs=1e-8)
            assert fmu["Info.Power[1]"] == pytest.approx(expected * speed, rel=1e-9 if speed in SPEED else 0.03)
