"""The user's function or module, and the tensors and numbers that a call of it takes. Tracing and tests share this."""

from __future__ import annotations

import inspect
import math
import re
import sys
import sysconfig
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import patch

import torch
from torch.overrides import TorchFunctionMode

from msopgen.diagnostics import Place, did_you_mean, failure
from msopgen.readers.codes import ReadCode
from msopgen.readers.tree import quoted

RESERVED = ("true", "false", "True", "False", "None", "pi", "inf", "nan")
_NUMBERS = {"dim": -1, "axis": -1, "eps": 1e-5, "epsilon": 1e-5}
# With no annotation and a default of None, a parameter of any other name is taken for a tensor.
_SETTINGS = re.compile(r"(.*_)?(dims?|ax[ie]s|eps(ilon)?|scale|size|len|dtype|device|out|generator|fn)|num_.*|act.*")
_SIZES = re.compile(r"(.*_)?(dim|size|features|channels|hidden|width|embd|shape)|d|d_.*")
GUESSED_SIZE = 192
_NORMS = torch.nn.modules.batchnorm._NormBase
_LIBRARIES = (
    str(Path(__file__).parent),
    str(Path(torch.__file__).parents[1]),  # with the packages that it uses
    *map(sysconfig.get_path, ("stdlib", "purelib")),
    "<",
)


@dataclass
class Slot:
    """One tensor or number. `example` is None for a tensor of which nothing is known."""

    name: str
    example: Any
    is_required: bool = False
    is_guessed: bool = False
    may_be_none: bool = False
    homes: list[tuple[dict[str, Any], str, int | None]] = field(default_factory=list)  # in a module; else an argument

    @property
    def is_tensor(self) -> bool:
        return self.example is None or isinstance(self.example, torch.Tensor)

    @property
    def is_flag(self) -> bool:
        return isinstance(self.example, bool)


class OnDevice(TorchFunctionMode):
    """Files name the device that their author has."""

    def __init__(self, device: str) -> None:
        super().__init__()
        self._device = device

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = getattr(func, "__name__", ""), dict(kwargs or {})
        if name in ("cuda", "cpu"):
            return args[0]
        if name == "to":
            args = [self._device if isinstance(arg, str | torch.device) else arg for arg in args]
        if kwargs.get("device") is not None:
            kwargs["device"] = self._device
        return func(*args, **kwargs)


class Subject:
    """Runs the file. Examples and weights get no memory. A module with no examples gets `size` for its sizes."""

    def __init__(self, path: Path, name: str, size: int = GUESSED_SIZE) -> None:
        self.path, self.name = path, name
        self.slots: list[Slot] = []
        self.frozen_statistics: list[str] = []
        self.left_out: list[str] = []  # the tensors that are None in the examples
        self.has_guessed_sizes = False
        self._positional: list[Any] = []
        self._keywords: dict[str, Any] = {}
        self._folder = str(path.resolve().parent)
        self.file = ModuleType(f"msopgen_input_{path.stem}")
        self.file.__file__ = str(path.resolve())
        sys.modules[self.file.__name__] = self.file  # dataclasses look their module up
        with self._importing():
            exec(compile(path.read_bytes(), self.file.__file__, "exec", dont_inherit=True), vars(self.file))
            with torch.device("meta"), OnDevice("meta"):
                self.target, given = self._built(size)
                examples = self._examples("get_inputs")
        module = self.target if isinstance(self.target, torch.nn.Module) else None
        self.function = inspect.unwrap(module.forward if module is not None else self.target)
        self._add_arguments(examples)
        if module is not None:
            self._add_members(module, given)

    @property
    def place(self) -> Place:
        code = getattr(self.function, "__code__", None)
        return Place(str(self.path), code.co_firstlineno if code and code.co_filename == self.file.__file__ else None)

    @property
    def lacks_examples(self) -> bool:
        return any(slot.example is None for slot in self.slots)

    def call(self, values: Mapping[str, Any]) -> list[Any]:
        """Each result. A slot that `values` leaves out keeps its example."""

        def value(item: Any) -> Any:
            return values.get(item.name, item.example) if isinstance(item, Slot) else item

        with self._importing(), ExitStack() as restore:
            for slot in self.slots:
                for home, key, position in slot.homes:
                    restore.callback(home.__setitem__, key, old := home[key])
                    new = value(slot)
                    home[key] = new if position is None else type(old)((*old[:position], new, *old[position + 1 :]))
            keywords = {key: value(slot) for key, slot in self._keywords.items()}
            results = self.target(*map(value, self._positional), **keywords)
        return [item for item in torch.utils._pytree.tree_leaves(results) if item is not None]

    @contextmanager
    def _importing(self) -> Iterator[None]:
        with patch.object(sys, "path", [self._folder, *sys.path]), patch.object(sys, "dont_write_bytecode", True):
            yield

    def _examples(self, name: str) -> list[Any] | None:
        if not callable(make := getattr(self.file, name, None)):
            return None
        found = make()
        return list(found) if isinstance(found, list | tuple) else [] if found is None else [found]

    def _built(self, size: int) -> tuple[Callable[..., Any], dict[str, Any]]:
        """Also gives the constructor's arguments."""
        found, place = getattr(self.file, self.name, None), Place(str(self.path))
        if not callable(found) or (isinstance(found, type) and not issubclass(found, torch.nn.Module)):
            names = [name for name, item in vars(self.file).items() if callable(item) and name != self.name]
            message = f"the file has no function or torch.nn.Module called {quoted(self.name)}"
            raise failure(ReadCode.NO_DEFINITIONS, message, place, did_you_mean(self.name, names))
        if not isinstance(found, type):
            return found, {}
        signature, examples, sizes = inspect.signature(found), self._examples("get_init_inputs"), {}
        if examples is None and not hasattr(self.file, "get_inputs"):
            needed = (key for key, parameter in signature.parameters.items() if parameter.default is parameter.empty)
            sizes = dict.fromkeys(filter(_SIZES.fullmatch, needed), size)
        try:
            given = signature.bind(*examples or (), **sizes)
        except TypeError as error:
            remedy = "write `def get_init_inputs(): return [...]`, with the constructor's arguments"
            raise failure(ReadCode.NEEDS_EXAMPLES, f"`{self.name}` cannot be built: {error}", place, remedy) from None
        self.has_guessed_sizes = bool(sizes)
        given.apply_defaults()
        return found(*examples or (), **sizes), given.arguments

    def _add_arguments(self, examples: list[Any] | None) -> None:
        signature = inspect.signature(self.function)
        try:
            given = {} if examples is None else signature.bind(*examples).arguments
        except TypeError as error:
            if isinstance(self.target, torch.nn.Module):
                message, remedy = f"`get_inputs()` does not suit `{self.name}`: {error}", "return one item for each"
                raise failure(ReadCode.NEEDS_EXAMPLES, message, self.place, f"{remedy} parameter") from None
            given = {}  # they are another function's
        for name, parameter in signature.parameters.items():
            if parameter.kind is parameter.VAR_POSITIONAL:
                items = enumerate(given.get(name, ()), 1)
                self._positional += [self._argument(f"{name}{k}", item, parameter, True) for k, item in items]
            elif parameter.kind is not parameter.VAR_KEYWORD:
                item = self._argument(name, given.get(name, parameter.default), parameter, bool(given))
                if parameter.kind is not parameter.KEYWORD_ONLY:
                    self._positional.append(item)
                else:
                    self._keywords[name] = item

    def _argument(self, name: str, value: Any, parameter: inspect.Parameter, has_examples: bool) -> Any:
        kind = getattr(parameter.annotation, "__name__", parameter.annotation)
        said = "" if parameter.annotation is parameter.empty else str(parameter.annotation)
        is_tensor = "Tensor" in said and not re.search(r"(?i)list|tuple|sequence|dict", said)
        may_be_none = parameter.default is None or bool(re.search("Optional|None", said))
        is_guessed = value is parameter.empty
        if value is None and may_be_none and (is_tensor or not (said or _SETTINGS.fullmatch(name))):
            self.left_out += [name] * has_examples
            is_guessed = not has_examples
        elif is_guessed:
            value = None if is_tensor else _NUMBERS.get(name, {"int": 2, "float": 0.5}.get(str(kind)))
        if kind == "float" and type(value) is int:
            value = float(value)
        leaves = torch.utils._pytree.tree_leaves(value)
        has_tensors = not isinstance(value, torch.Tensor) and any(isinstance(item, torch.Tensor) for item in leaves)
        if has_tensors or (is_guessed and kind in ("bool", "str", "list", "tuple")):
            remedy = "pass each tensor by itself" if has_tensors else "give it a default, or write `get_inputs()`"
            raise failure(ReadCode.NEEDS_EXAMPLES, f"`{name}` is no tensor and no number", self.place, remedy)
        if not (is_guessed or isinstance(value, torch.Tensor) or _is_number(value) or type(value) is bool):
            return value
        slot = Slot(self._unused(name), value, parameter.default is parameter.empty, is_guessed)
        slot.may_be_none = may_be_none and slot.is_tensor
        self.slots.append(slot)
        return slot

    def _add_members(self, root: torch.nn.Module, given: Mapping[str, Any]) -> None:
        found: dict[Any, tuple[str, Slot]] = {}
        for prefix, module in root.named_modules():
            if isinstance(module, _NORMS) and module.training and module.running_mean is not None:
                module.running_mean = module.running_var = module.num_batches_tracked = None
                self.frozen_statistics.append(prefix or self.name)
            homes: tuple[dict[str, Any], ...] = (module._parameters, module._buffers, vars(module))
            for home, key, value in [(own, *item) for own in homes for item in own.items()]:
                for position, item in enumerate(value) if type(value) in (tuple, list) else [(None, value)]:
                    if isinstance(item, torch.Tensor) or _is_number(item):
                        # Two modules may share a weight. A float that is a constructor's argument takes that name.
                        argument = next((k for k, v in given.items() if v is item and isinstance(v, float)), None)
                        own = key if position is None or len(value) == 1 else f"{key}_{position}"
                        own = argument if argument and key not in given and not prefix else own
                        identity = id(item) if isinstance(item, torch.Tensor) else (prefix, key, position)
                        found.setdefault(identity, (prefix, Slot(own, item)))[1].homes.append((home, key, position))
        counts = Counter(slot.name for slot in (*self.slots, *(slot for _, slot in found.values())))
        layers = {prefix for prefix, slot in found.values() if slot.is_tensor}
        for prefix, slot in found.values():
            is_unclear = counts[slot.name] > 1 or (slot.is_tensor and len(layers) > 1)
            slot.name = self._unused(f"{prefix}_{slot.name}" if prefix and is_unclear else slot.name)
            self.slots.append(slot)

    def _unused(self, wanted: str) -> str:
        name = plain_name(wanted)
        while name in RESERVED or any(slot.name == name for slot in self.slots):
            name += "_"
        return name


def is_users(file: str) -> bool:
    return not file.startswith(_LIBRARIES)


def plain_name(text: str) -> str:
    name = re.sub(r"\W+", "_", text, flags=re.ASCII).strip("_")
    return name if name[:1].isalpha() else f"v{name}"


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)
