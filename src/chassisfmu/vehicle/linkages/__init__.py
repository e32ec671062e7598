"""Suspension linkages: from hardpoints to the poses of the wheels."""
