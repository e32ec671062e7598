"""The report: one self-contained HTML page on a car, or on two side by side."""
