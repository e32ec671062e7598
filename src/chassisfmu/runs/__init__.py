"""Running FMUs: once (`simulation`) or many times (`sweep`), on `excitations`, into a `result`."""
