"""Give a tree of the shape language its symbols and sorts, or raise `ExprError`.

A typed comprehension is `for(item, condition, list(variable…), source…)`, with a source for each variable.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import islice

from msopgen.diagnostics import correction, did_you_mean
from msopgen.expr.functions import FUNCTIONS, READERS
from msopgen.expr.overloads import call, expect
from msopgen.expr.parser import FLAGS, MAX_TOKENS, ExprError, one_line, parse
from msopgen.expr.scope import Scope as Scope
from msopgen.expr.scope import scope_of as scope_of
from msopgen.model.dtypes import FLOATS, SIGNED, UNSIGNED, DType
from msopgen.model.rules import MAX_ITEMS, Call, Literal, Name, Node, Part, Rule, Sort, Symbol, walk

_WHOLE = {*SIGNED, *UNSIGNED, DType.BOOL}


def parse_rule(text: str, scope: Scope) -> Rule:
    return typed_rule(one_line(text), parse(text), scope)


def typed_rule(text: str, tree: Node, scope: Scope) -> Rule:
    return Rule(text, _confined(expect(typed(tree, scope), "ints"), is_result=True))


def parse_requirement(text: str, scope: Scope) -> Rule:
    tree = typed(parse(text), scope)
    if tree.sort is not Sort.BOOL and tree.sort is not Sort.INT:
        help = "compare it with something, or join the conditions of a list with `all`"
        raise ExprError(f"expected a condition, found {tree.sort and tree.sort.value}", tree.offset, help)
    return Rule(one_line(text), _confined(expect(tree, "flag"), is_result=False))


def parse_part(name: str, text: str, scope: Scope) -> Part:
    """A part counts only where it is used, which may be under a condition."""
    return Part(name, one_line(text), _confined(typed(parse(text), replace(scope, conditional=True)), is_result=True))


def typed(node: Node, scope: Scope) -> Node:
    if isinstance(node, Literal):
        if isinstance(node.value, int) and abs(node.value) >= 2**63:
            raise ExprError("this number is too large", node.offset, "a size or an axis is below 2 ** 63")
        return node
    if isinstance(node, Name):
        return _name(node, scope)
    name, offset = node.function, node.offset
    if name in _SPECIAL and (not node.by_name or name in (*READERS, "concat", "sliced")):
        return _SPECIAL[name](node, scope)
    if name not in FUNCTIONS or (node.by_name and not FUNCTIONS[name].usage):
        known = [*(name for name, row in FUNCTIONS.items() if row.usage), *READERS]
        helps = dict.fromkeys(("zip", "enumerate"), f"it belongs in a comprehension, as in `[a for a, b in {name}(…)]`")
        helps["shape"] = "an input's name is its shape: write `x`"
        raise ExprError(f"unknown function `{name}`", offset, helps.get(name) or did_you_mean(name, known, 40))
    # An absent input broadcasts as a scalar.
    args = [_input(arg, scope) if name == "broadcast" else None for arg in node.args]
    return _simplified(call(name, [own or typed(arg, scope) for own, arg in zip(args, node.args, strict=True)], offset))


def _simplified(node: Call) -> Node:
    """Also refuses what fails for every input."""
    name, args = node.function, node.args
    if (name in ("/", "//", "%") and args[1] == Literal(0)) or (name == "slice" and args[3] == Literal(0)):
        problem = "the step is zero" if name == "slice" else "division by zero"
        raise ExprError(problem, args[-1].offset, "use another number")
    inner = args[0] if args and isinstance(args[0], Call) else None
    if name == "len" and inner and inner.function == "range":
        return call("range_length", inner.args, node.offset)
    if name in ("ceil", "floor") and inner and inner.function == "/":
        # Whole numbers stay exact, and PyTorch's symbolic sizes stay integers.
        whole = [_unconverted(arg) for arg in inner.args]
        if all(arg.sort is Sort.INT for arg in whole):
            return call("ceil_div" if name == "ceil" else "//", whole, node.offset)
    if name == "range":
        bounds = (Literal(0), args[0], Literal(1)) if len(args) == 1 else (*args, Literal(1))[:3]
        return replace(node, args=bounds)
    if name in ("min", "max") and len(args) > 2:
        return call(name, [call("list", args, node.offset)], node.offset)
    return node


def _unconverted(node: Node) -> Node:
    if isinstance(node, Literal) and isinstance(node.value, float) and node.value.is_integer():
        return Literal(int(node.value), node.offset) if abs(node.value) < 2**53 else node
    return node.args[0] if isinstance(node, Call) and node.function == "float" else node


def _name(node: Name, scope: Scope) -> Node:
    found = scope.names.get(node.name)
    if found is None:
        if node.name in FLAGS:
            return Literal(FLAGS[node.name], node.offset)
        if kind := scope.unusable.get(node.name):
            message, help = f"attribute `{node.name}` is of type `{kind}`", "use numbers, bools, strings or their lists"
            raise ExprError(f"{message}, which an expression cannot read", node.offset, help)
        message = f"`{node.name}` is not an input, an attribute or an earlier name of `let`"
        near = correction(node.name, [*scope.names, "true", "false"], 0.7)
        raise ExprError(message, node.offset, near or did_you_mean(node.name, scope.names))
    name = replace(found, offset=node.offset)
    if name.symbol is Symbol.ATTRIBUTE and name.sort in (Sort.FLOAT, Sort.FLOATS):
        return call("decimal", [name], node.offset)
    return _guarded(name, scope) if name.symbol is Symbol.OPTIONAL_INPUT else name


def _input(node: Node, scope: Scope) -> Name | None:
    found = scope.names.get(node.name) if isinstance(node, Name) else None
    is_input = found is not None and found.symbol in (Symbol.INPUT, Symbol.OPTIONAL_INPUT)
    return replace(found, offset=node.offset) if found and is_input else None


def _guarded(name: Name, scope: Scope) -> Node:
    """What an optional input has, or a fault when it is absent."""
    if name.name in scope.present:
        return name
    if not scope.conditional:
        help = f"ask first, as in `… if present({name.name}) else …` or `not present({name.name}) or …`"
        raise ExprError(f"optional input `{name.name}` may be absent", name.offset, help)
    there = Name(name.name, Symbol.PRESENT, Sort.BOOL, name.offset)
    return call("given", [there, name, Literal(f"input {name.name} is absent")], name.offset)


def _read_input(node: Call, scope: Scope) -> Node:
    name = _input(node.args[0], scope) if len(node.args) == 1 else None
    if name is None:
        help = f"write as in `{READERS[node.function]}`; an attribute's own name is its value"
        raise ExprError(f"`{node.function}` takes the name of one input", node.offset, help)
    tensor = scope.inputs[name.name]
    if node.function == "shapes":
        return replace(name, symbol=Symbol.TENSORS, sort=Sort.LISTS)
    if node.function == "present":
        varies = tensor.optional or tensor.dynamic
        return replace(name, symbol=Symbol.PRESENT, sort=Sort.BOOL) if varies else Literal(True, node.offset)
    other = next((dtype for dtype in tensor.dtypes if dtype not in _WHOLE and dtype not in FLOATS), None)
    if other or tensor.dynamic:
        reason = f"may be {other.value}" if other else "is dynamic"
        help = "only the values of a single tensor of integers, bools or floats can be read"
        raise ExprError(f"input `{name.name}` {reason}", name.offset, help)
    name = replace(name, symbol=Symbol.VALUES, sort=Sort.INTS if _WHOLE.issuperset(tensor.dtypes) else Sort.FLOATS)
    values = _guarded(name, scope) if tensor.optional else name
    return values if node.function == "values" else call("only", [values], node.offset)


def _concat(node: Call, scope: Scope) -> Node:
    ports = [
        replace(name, symbol=Symbol.TENSORS, sort=Sort.LISTS)
        if (name := _input(arg, scope))
        else call("list", [expect(typed(arg, scope), "ints")], arg.offset)
        for arg in node.args[:-1]
    ]
    return call("concat", [*ports, *(typed(axis, scope) for axis in node.args[-1:])], node.offset)


def _sliced(node: Call, scope: Scope) -> Node:
    bounds = (Literal(None) if arg == Name("None") else typed(arg, scope) for arg in node.args[2:])
    return call("sliced", [*(typed(arg, scope) for arg in node.args[:2]), *bounds], node.offset)


def _negative(node: Call, scope: Scope) -> Node:
    return call("-", [Literal(0), *(typed(arg, scope) for arg in node.args)], node.offset)


def _choice(node: Call, scope: Scope) -> Node:
    condition = _condition(node.args[0], scope)
    a, b = typed(node.args[1], scope.assuming(condition, True)), typed(node.args[2], scope.assuming(condition, False))
    return call("if", [condition, a, b], node.offset)


def _condition(node: Node, scope: Scope) -> Node:
    if isinstance(node, Call) and node.function in ("and", "or"):
        left = _condition(node.args[0], scope)
        right = _condition(node.args[1], scope.assuming(left, node.function == "and"))
        return call(node.function, [left, right], node.offset)
    return expect(typed(node, scope), "flag")


def _logical(node: Call, scope: Scope) -> Node:
    """As in Python, `k or 1` is one of the two numbers."""
    left = typed(node.args[0], scope)
    condition, is_and = expect(left, "flag"), node.function == "and"
    right = typed(node.args[1], scope.assuming(condition, is_and))
    if left.sort is Sort.BOOL and right.sort is Sort.BOOL:
        return call(node.function, [left, right], node.offset)
    return call("if", [condition, *((right, left) if is_and else (left, right))], node.offset)


def _comprehension(node: Call, scope: Scope) -> Node:
    item, target, source, condition = node.args
    variables, sources = zip(*_bound(target, source, scope), strict=True)
    inner = scope.adding(variables)
    condition = _condition(condition, inner)
    item = typed(item, inner if condition == Literal(True) else inner.assuming(condition, True))
    sort = call("list", [item], item.offset).sort
    return Call("for", (item, condition, Call("list", variables), *sources), sort, node.offset)


def _bound(target: Node, source: Node, scope: Scope) -> list[tuple[Name, Node]]:
    """Each variable of a comprehension, with the list that it goes through."""
    if not (isinstance(source, Call) and source.function in ("zip", "enumerate")):
        items = typed(source, scope)
        if not (items.sort and items.sort.item):
            raise ExprError(f"expected a list, found {items.sort and items.sort.value}", items.offset, "use `range(n)`")
        if not isinstance(target, Name):
            raise ExprError("expected one name", target.offset, "several names go with `zip` or `enumerate`")
        return [(Name(target.name, Symbol.LOCAL, items.sort.item, target.offset), items)]
    counted = source.function == "enumerate"
    names = target.args if isinstance(target, Call) and target.function == "list" else ()
    if not source.args or len(names) != (2 if counted else len(source.args)) or (counted and len(source.args) > 1):
        help = "write as in `for i, d in enumerate(x)` or `for a, b in zip(x, y)`"
        raise ExprError(f"the names do not match the lists of `{source.function}`", target.offset, help)
    pairs = zip(names[1:] if counted else names, source.args, strict=True)
    bound = [item for name, arg in pairs for item in _bound(name, arg, scope)]
    if not counted:
        return bound
    if not isinstance(names[0], Name):
        raise ExprError("expected one name", names[0].offset, "the first name of `enumerate` is the position")
    return [(Name(names[0].name, Symbol.LOCAL, Sort.INT), call("indices", [bound[0][1]], source.offset)), *bound]


_SPECIAL = {
    **dict.fromkeys(READERS, _read_input),
    **{"concat": _concat, "sliced": _sliced},
    **{"neg": _negative, "if": _choice, "and": _logical, "or": _logical, "for": _comprehension},
}


def _confined(tree: Node, is_result: bool) -> Node:
    """Refuses a tree that is too large, a range that is, and a bound that is used as a number."""
    if next(islice(walk(tree, into_parts=False), 4 * MAX_TOKENS, None), None):
        raise ExprError("it is too complex", tree.offset, "give some of its parts names, with `let`")
    pending = [(tree, is_result)]
    while pending:
        node, is_size = pending.pop()
        bound = node.function == "at_most" if isinstance(node, Call) else isinstance(node, Name) and node.bounded
        if bound and not is_size:
            help = "write it as in `[at_most(n), 3]`"
            raise ExprError("`at_most` must be a whole dimension of the result", node.offset, help)
        if isinstance(node, Call):
            _check_range(node)
            pending += ((arg, is_size and _hands_on(node, position)) for position, arg in enumerate(node.args))
    return tree


def _hands_on(node: Call, position: int) -> bool:
    """Whether the sizes of this argument become those of the result, as they are."""
    if node.function in ("list", "+"):
        return node.sort is Sort.INTS
    return (node.function, position) in (("with_dim", 2), ("if", 1), ("if", 2), ("for", 0))


def _check_range(node: Call) -> None:
    numbers = [arg.value for arg in node.args if isinstance(arg, Literal) and isinstance(arg.value, int)]
    if node.function == "range" and len(numbers) == 3 and (numbers[2] == 0 or range(*numbers)[MAX_ITEMS:]):
        problem = f"this range has more than {MAX_ITEMS} items" if numbers[2] else "the step is zero"
        raise ExprError(problem, node.offset, "a list has an item for each dimension, not for each element")
