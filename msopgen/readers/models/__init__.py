"""What the readers of ONNX and TensorFlow models share. Every `gen` imports this file, and none of the others."""

from __future__ import annotations

import os
from pathlib import Path

from msopgen.model.settings import Framework

EXTENSIONS = {".onnx": Framework.ONNX, **dict.fromkeys((".pb", ".pbtxt", ".meta"), Framework.TF)}
SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")


def framework_of(path: Path) -> Framework | None:
    """None if the path names no model."""
    if os.path.isdir(path):  # noqa: PTH112 - pathlib raises on a folder that may not be entered
        return Framework.TF if any(os.path.lexists(path / name) for name in SAVED_MODEL_FILES) else None
    return EXTENSIONS.get(path.suffix.lower())
