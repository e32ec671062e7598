"""An axle's tyre: its keys and its property file, checked, and its curves on a rig."""
