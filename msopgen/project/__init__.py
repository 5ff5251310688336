"""What the commands and the Python API call: one module per job, imported by whoever needs it."""

from msopgen.project.reading import Project, open_project

__all__ = ["Project", "open_project"]
