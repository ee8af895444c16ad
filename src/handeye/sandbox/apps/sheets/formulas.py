"""From what cells hold to what they show."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from decimal import ROUND_HALF_UP, Decimal
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple, TypeAlias

MAX_COLUMNS = 12
MAX_ROWS = 100
MAX_FORMULA = 200  # characters
MAX_NUMBER = Decimal("1e20")


class Cell(NamedTuple):
    row: int  # both from 0
    column: int

    def __str__(self) -> str:
        return f"{chr(ord('A') + self.column)}{self.row + 1}"

    @classmethod
    def named(cls, name: str) -> "Cell":
        name = name.replace("$", "").upper()
        return cls(int(name[1:]) - 1, ord(name[0]) - ord("A"))


class Fault(Exception):
    """Raised while calculating, and then a cell's value."""


Value: TypeAlias = Decimal | str | bool | Fault
_Tree: TypeAlias = tuple[Any, ...]  # what it is, then its parts

NAME = r"\$?[A-Za-z]\$?[1-9][0-9]{0,6}"
_TOKEN = re.compile(rf'"[^"]*"|{NAME}(?::{NAME})?(?!\w)|[A-Za-z]\w*|[0-9]*\.?[0-9]+|<[=>]|>=|\S')
_NUMBER = re.compile(r"-?[$¥￥]?(?:[0-9]{1,15}|[0-9]{1,3}(?:,[0-9]{3}){1,4})(?:\.[0-9]{1,15})?")
_OPERATORS: dict[str, tuple[int, Callable[[Any, Any], Any]]] = {  # with how tightly each binds
    "=": (1, operator.eq),
    "<>": (1, operator.ne),
    "<": (1, operator.lt),
    "<=": (1, operator.le),
    ">": (1, operator.gt),
    ">=": (1, operator.ge),
    "+": (2, operator.add),
    "-": (2, operator.sub),
    "*": (3, operator.mul),
    "/": (3, operator.truediv),
    "^": (4, operator.pow),
}
_AGGREGATES: dict[str, Callable[[list[Decimal]], Decimal]] = {
    "SUM": lambda numbers: sum(numbers, Decimal()),
    "AVERAGE": lambda numbers: _divided(sum(numbers, Decimal()), len(numbers)),
    "MIN": lambda numbers: min(numbers, default=Decimal()),
    "MAX": lambda numbers: max(numbers, default=Decimal()),
    "COUNT": lambda numbers: Decimal(len(numbers)),
}


def literal(held: str) -> Decimal | str:
    """A number may have a currency sign and commas."""
    held = held.strip()
    return Decimal(re.sub("[$¥￥,]", "", held)) if _NUMBER.fullmatch(held) else held


def shown(value: Value) -> str:
    if isinstance(value, Decimal):
        return f"{value.quantize(Decimal('0.0001'), ROUND_HALF_UP).normalize() + 0:f}"
    return str(value).upper() if isinstance(value, bool) else str(value)


def rectangle(name: str) -> list[list[Cell]] | None:
    """The rows of a range such as A1:B4, as far as a sheet reaches."""
    if not re.fullmatch(f"{NAME}:{NAME}", name):
        return None
    (top, bottom), (left, right) = map(sorted, zip(*map(Cell.named, name.split(":")), strict=True))
    columns = range(left, min(right + 1, MAX_COLUMNS))
    return [[Cell(row, column) for column in columns] for row in range(top, min(bottom + 1, MAX_ROWS))]


def calculate(cells: Mapping[Cell, str]) -> dict[Cell, Value]:
    values: dict[Cell, Value] = {}
    trees: dict[Cell, _Tree] = {}
    for cell, held in cells.items():
        if held.lstrip().startswith("="):
            trees[cell] = _parse(held.lstrip()[1:])
            values[cell] = Fault("#CYCLE!")  # unless its turn comes
        else:
            values[cell] = literal(held)
    order = TopologicalSorter({cell: trees.keys() & _needs(tree) for cell, tree in trees.items()})
    with suppress(CycleError):  # after which it still gives all that no cycle blocks
        order.prepare()
    while order.is_active():
        for cell in order.get_ready():
            try:
                values[cell] = _evaluate(trees[cell], values)
            except Fault as fault:
                values[cell] = Fault(str(fault))
            except ArithmeticError:
                values[cell] = Fault("#NUM!")
            order.done(cell)
    return values


def _parse(formula: str) -> _Tree:
    tokens = ["", *reversed(_TOKEN.findall(formula))]

    def take(*expected: str) -> str:
        if not tokens[-1] or (expected and tokens[-1] not in expected):
            raise Fault
        return str(tokens.pop())

    def expression(tightness: int = 1) -> _Tree:
        tree = operand()
        while tokens[-1] in _OPERATORS and (binds := _OPERATORS[tokens[-1]][0]) >= tightness:
            tree = ("operator", take(), tree, expression(binds + 1))
        return tree

    def operand() -> _Tree:
        token = take()
        if token in ("-", "+"):
            return ("operator", token, ("value", Decimal()), operand())
        if token == "(":
            inner = expression()
            take(")")
            return inner
        if len(token) > 1 and token[0] == '"':
            return ("value", token[1:-1])
        if re.fullmatch(r"[0-9]*\.?[0-9]+", token):
            return ("value", Decimal(token))
        if re.fullmatch(NAME, token):
            return ("cell", Cell.named(token))
        if (rows := rectangle(token)) is not None:
            return ("range", [cell for row in rows for cell in row])
        if not token[0].isalpha():
            raise Fault
        if tokens[-1] != "(":
            return ("value", Fault("#NAME?"))
        take("(")
        arguments = [expression()]
        while take(",", ")") == ",":
            arguments.append(expression())
        return ("call", token.upper(), *arguments)

    with suppress(Fault):
        if len(formula) <= MAX_FORMULA and (tree := expression()) and not tokens[-1]:
            return tree
    return ("value", Fault("#ERROR!"))


def _needs(tree: _Tree) -> Iterator[Cell]:
    if tree[0] in ("cell", "range"):
        yield from tree[1] if tree[0] == "range" else [tree[1]]
    for part in tree[2:]:
        yield from _needs(part)


def _evaluate(tree: _Tree, values: Mapping[Cell, Value]) -> Value:
    value: Value
    match tree:
        case ("value", value):
            pass
        case ("cell", cell):
            value = values.get(cell, "")
        case ("operator", sign, left, right):
            value = _apply(sign, _evaluate(left, values), _evaluate(right, values))
        case ("call", "IF", condition, then, *otherwise) if len(otherwise) < 2:
            branches = [then] if _number(_evaluate(condition, values)) else otherwise
            value = _evaluate(branches[0], values) if branches else False
        case ("call", name, *arguments) if name in _AGGREGATES:
            numbers = []
            for argument in arguments:
                if argument[0] in ("range", "cell"):  # in which text is passed over
                    found = [_evaluate(("cell", cell), values) for cell in _needs(argument)]
                    numbers += [each for each in found if isinstance(each, Decimal)]
                else:
                    numbers.append(_number(_evaluate(argument, values)))
            value = _AGGREGATES[name](numbers)
        case ("call", name, *_) if name != "IF":
            value = Fault("#NAME?")
        case _:
            value = Fault("#VALUE!")
    if isinstance(value, Fault):
        raise Fault(str(value))
    if isinstance(value, Decimal) and abs(value) >= MAX_NUMBER:
        raise Fault("#NUM!")
    return value


def _apply(sign: str, left: Value, right: Value) -> Value:
    binds, function = _OPERATORS[sign]
    if binds == 1 and any(isinstance(side, str) and side for side in (left, right)):
        return bool(function(shown(left).casefold(), shown(right).casefold()))
    result: Value = (_divided if sign == "/" else function)(_number(left), _number(right))
    return result


def _number(value: Value) -> Decimal:
    if isinstance(value, Decimal | bool):
        return Decimal(value)
    if value:
        raise Fault("#VALUE!")
    return Decimal()


def _divided(number: Decimal, by: Decimal | int) -> Decimal:
    if not by:
        raise Fault("#DIV/0!")
    return number / by
