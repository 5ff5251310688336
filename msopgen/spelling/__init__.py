"""Type names, identifiers and literals: one module per language or API."""
