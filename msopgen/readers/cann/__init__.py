"""CANN's own declarations of an operator: `OpDef` classes and `REG_OP` prototypes."""
