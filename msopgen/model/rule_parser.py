from importlib import import_module

from msopgen.model.rules import Name, Sort, Symbol

RuleError = import_module("msopgen.expr.parser").ExprError


def parse_rule(text, scope):
    names = {name: Name(name, kind, Sort.INT if kind is Symbol.INT else Sort.INTS) for name, kind in scope.items()}
    return import_module("msopgen.expr.typer").parse_rule(text, names)
