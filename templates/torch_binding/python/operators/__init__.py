"""One module for each operator."""

from importlib import import_module
from pkgutil import iter_modules

OPERATORS = [import_module(f".{module.name}", __name__).OPERATOR for module in iter_modules(__path__)]
