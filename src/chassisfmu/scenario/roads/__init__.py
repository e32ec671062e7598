"""Roads: what one is (`road`), where one comes from, and how a car gets it (`packing`, `over_time`)."""
