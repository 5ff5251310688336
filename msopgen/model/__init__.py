"""Frozen descriptions of operators and projects. Nothing here knows an input format or an output language."""
