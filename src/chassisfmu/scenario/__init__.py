"""What a run puts a model through: times, signals, logs, roads and the driver's set-up. It imports no model."""
