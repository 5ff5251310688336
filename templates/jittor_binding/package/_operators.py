"""All the operators of this folder."""

from pathlib import Path

from ._values import Scalar


class Operators:
    """`ops.max_pool` and `ops["MaxPool"]` are the same.

    `library` gives the kernels' path for an OpType, and `missing` the AttributeError for a name that is not here.
    """

    Scalar = Scalar

    def __init__(self, library, missing=None):
        self.__missing = missing or self.__not_found
        self.__by_type = {}
        self.__by_name = {}
        for path in sorted(Path(__file__).parent.glob("[!.]*_op.py")):
            cuda = path.with_name(path.name[: -len("op.py")] + "cuda.py")
            op = _read(path)["Op"](self, library, _read(cuda) if cuda.is_file() else {})
            self.__by_type[op.op_type] = self.__by_name[op.__name__] = op

    def __getattr__(self, name):
        if name.startswith(("__", "_Operators")):
            raise AttributeError(name)
        return self[name]

    def __getitem__(self, name):
        op = self.__by_type.get(name) or self.__by_name.get(name)
        if op is None:
            raise self.__missing(name)
        return op

    def __not_found(self, name):
        return AttributeError(f"there is no operator `{name}` among {', '.join(dir(self))}")

    def __dir__(self):
        return sorted(self.__by_name)

    def __repr__(self):
        return f"<Jittor operators: {', '.join(dir(self))}>"


def _read(path):
    """An import would keep the first version of a file, and each `load` must see the latest."""
    names = {"__name__": f"{__package__}.{path.stem}", "__package__": __package__, "__file__": str(path)}
    exec(compile(path.read_bytes(), str(path), "exec"), names)
    return names
