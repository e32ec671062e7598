import lxml.etree
import numpy as np
import pytest

from chassisfmu.charts.chart import FREQUENCY, Chart, Line, in_rows
from chassisfmu.charts.svg import svg


def drawn(*lines, x="x [m]", from_zero=False):
    return lxml.etree.fromstring(svg(in_rows([[Chart("a < b & c", x, "y [N]", lines, from_zero)]])))


def ticks(page, axis):
    """Return the values and places of an axis's ticks: each label follows its grid line."""
    grid = page.xpath("//path[@stroke='#e2e2e2'][contains(@d, $way)]", way="V" if axis == 0 else "H")
    places = [float(line.get("d")[1:].replace("V", " ").replace("H", " ").split()[axis]) for line in grid]
    return np.array([float(line.getnext().text.replace("−", "-")) for line in grid]), np.array(places)


def pieces(page):
    (path,) = page.xpath("//path[@stroke-linejoin]/@d")
    return [np.array(piece.split(), float).reshape(-1, 2) for piece in path.split("M")[1:]]


@pytest.mark.parametrize("label", ["x [m]", FREQUENCY])
@pytest.mark.parametrize(("offset", "size"), [(0, 1), (-5, 3e-3), (0, 1e-7), (2e6, 5e7)])
def test_the_values_can_be_read_back_from_the_ticks(label, offset, size):
    x = np.geomspace(0.3, 30, 20)
    y, scale = offset + size * np.sin(x), np.log10 if label == FREQUENCY else np.asarray
    page = drawn(Line(x, y), x=label)
    (points,) = pieces(page)
    for axis, given, to_scale in ((0, x, scale), (1, y, np.asarray)):
        values, places = ticks(page, axis)
        read = np.polyval(np.polyfit(places, to_scale(values), 1), points[:, axis])
        assert read == pytest.approx(to_scale(given), abs=2e-3 * np.ptp(to_scale(given)))


def test_a_gap_stays_a_gap():
    page = drawn(Line([0, 1, 2, 3, 4, 5], [0, 1, np.nan, 1, 2, np.inf]))
    assert [len(piece) for piece in pieces(page)] == [2, 2]


@pytest.mark.parametrize("label", ["x [m]", FREQUENCY])
@pytest.mark.parametrize("y", [[], [2.0], [0, 0], [5, 5 + 1e-12], [np.nan, np.nan]])
def test_a_line_without_a_range_still_gets_axes(y, label):
    for from_zero in (False, True):
        page = drawn(Line(np.arange(1, len(y) + 1), y), x=label, from_zero=from_zero)
        assert len(set(ticks(page, 1)[0])) > 1
        assert "a < b & c" in page.xpath("//text/text()")
