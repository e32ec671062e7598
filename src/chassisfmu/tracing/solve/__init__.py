"""What is traced around the equations: the search for a steady start, the integrators, and events."""
