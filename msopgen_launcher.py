"""Start this msopgen even where a CANN toolkit has put its own package of that name first on PYTHONPATH.

The commands enter here, and not in the package, because only a module with another name is sure to be found.
"""

import sys
from importlib.machinery import PathFinder


def main() -> None:
    home = __file__.rpartition("/")[0]
    # PYTHONPATH itself stays as it is: the toolkit's build needs it.
    sys.path.sort(key=lambda folder: folder != home and PathFinder.find_spec("msopgen", [folder]) is not None)

    from msopgen.cli import main

    main()
