"""`scan`, and `gen --missing`."""
