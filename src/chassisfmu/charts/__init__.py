"""Charts as plain data, and their two forms: a matplotlib figure, and SVG for a page."""
