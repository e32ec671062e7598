"""Running an FMU (`simulation`) on `excitations`, into a `result`."""
