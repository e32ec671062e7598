"""The vehicle file itself: from its TOML, and values set from outside it, to the description."""
