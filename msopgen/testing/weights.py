"""Default cases give all inputs one shape, and a norm's weights have only the last axis.

Only a shape rule says which of the two an operator means. To guess would hide a kernel that wrongly takes just one.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable

from msopgen.testing.setups import Setup

_WEIGHT = re.compile(r"gamma|beta|weight|bias|scale|shift|gain|^[wb]$", re.I)
_CHOICES = (((8, 64), (3, 100)), ((2, 4, 64), (2, 3, 100)))


def advice_on_weights(setup: Setup, passes: Callable[[Setup], bool]) -> str:
    """For a setup that failed: the `shapes=` with which the kernel is right, if short weights are all it needs."""
    shapes = {name: spec for name, spec in setup.inputs.items() if isinstance(spec, tuple)}
    weights = [name for name in list(shapes)[1:] if _WEIGHT.search(name) and len(shapes[name]) > 1]
    for choice in _CHOICES if weights else ():
        items = ({name: shape[-1:] if name in weights else shape for name in shapes} for shape in choice)
        if right := [item for item in items if passes(setup._replace(inputs={**setup.inputs, **item}))]:
            pairs = (", ".join(f"{json.dumps(name)}: {shape}" for name, shape in item.items()) for item in right)
            names, written = "` and `".join(weights), ", ".join(f"{{{text}}}" for text in pairs)
            return (
                f"\n  help: the kernel is right with only the last axis in `{names}`; if that is meant, pass"
                f" `shapes=[{written}]` to `cases`"
            )
    return ""
