"""Comfort against road holding over the example car's spring and damper rates, with the Pareto front."""

import tempfile

import chassisfmu

SPRINGS, DAMPERS = (0.7, 1.4), (0.35, 2.2)  # times the car's own
vary = {
    "axle.1.spring.scale": SPRINGS,
    "axle.2.spring.scale": SPRINGS,
    "axle.1.damper.scale": DAMPERS,
    "axle.2.damper.scale": DAMPERS,
}

with tempfile.TemporaryDirectory() as folder:
    table = chassisfmu.sweep(
        chassisfmu.write_example(folder),
        vary,
        ["comfort", "tire_load", "peak_travel"],
        samples=120,
        inputs=chassisfmu.iso8608("B", length=300),
        speed="72 km/h",
        stop_time=15,  # once over the road
        out="comfort_tradeoff.csv",
    )

front = table.pareto("comfort", "tire_load")
# This needs chassisfmu[pandas].
print(table.to_dataframe().iloc[front].drop(columns=["warning", "error"]).round(3).to_string())
table.plot("comfort", "tire_load", colour="axle.2.damper.scale", path="comfort_tradeoff.png")
print("wrote comfort_tradeoff.csv and comfort_tradeoff.png")
