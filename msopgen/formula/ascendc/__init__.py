"""The stages from a lowered formula to Ascend C: `widths`, `schedule`, `select`, `allocate`, `emit` and `planning`."""
