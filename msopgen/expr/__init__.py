"""The expression language of shape rules, requirements and formulas. It is parsed and typed, never run as Python."""
