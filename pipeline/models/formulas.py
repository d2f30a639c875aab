"""Formulas over named numbers. Python's parser reads them, and only arithmetic is carried out."""

import ast
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import Any

from pipeline import limits
from pipeline.errors import PipelineError, number, some

Names = Mapping[str, Any]

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
OF_ONE = {
    "exp": lambda xp, x: xp.exp(x),
    "log": lambda xp, x: xp.log(x),
    "sqrt": lambda xp, x: xp.sqrt(x),
    "abs": lambda xp, x: xp.abs(x),
    "logistic": lambda xp, x: (1 + xp.tanh(x / 2)) / 2,
}
OF_SEVERAL = {"min": "minimum", "max": "maximum"}


def formula_name(heading: str) -> str:
    """What a formula calls a column: `X-dimension` is `x_dimension`."""
    return re.sub(r"\W", "_", heading).lower()


class Formula:
    """A number, or text such as `exp(weight * words)`. `place` says where it was written."""

    def __init__(self, typed: object, place: str) -> None:
        self.place = place
        self.text = typed if isinstance(typed, str) else repr(number(typed, place))
        self._tree = parse(self.text, place)
        self.names = set(self._names(self._tree, 0))

    def __call__(self, names: Names, xp: Any) -> Any:
        """Its value, with `xp` as numpy or JAX's numpy."""

        def value(node: Any) -> Any:
            match node:
                case ast.Name(name):
                    return xp.asarray(names[name.lower()], float)
                case ast.UnaryOp(sign, operand):
                    return OPERATORS[type(sign)](value(operand))
                case ast.BinOp(left, sign, right):
                    return OPERATORS[type(sign)](value(left), value(right))
                case ast.Compare(left, [sign], [right]):
                    return OPERATORS[type(sign)](value(left), value(right)) * 1.0
                case ast.Call(ast.Name(name), [argument]):
                    return OF_ONE[name.lower()](xp, value(argument))
                case ast.Call(ast.Name(name), arguments):
                    return reduce(getattr(xp, OF_SEVERAL[name.lower()]), map(value, arguments))
            return xp.asarray(node.value, float)

        return value(self._tree)

    def _names(self, node: ast.AST, depth: int) -> Iterator[str]:
        """The names that it uses. Whatever is not arithmetic is refused on the way."""
        limits.check(depth, limits.FORMULA_DEPTH, f"{self.place}: nesting", "write it more simply")
        parts: list[Any] = []
        match node:
            case ast.Name(name):
                yield name.lower()
            case ast.Constant(int() | float() as constant):
                number(constant, f"{self.place}: {constant!r:.20}", -1e300, 1e300)
            case ast.UnaryOp(sign, operand) if type(sign) in OPERATORS:
                parts = [operand]
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if (
                type(sign) in OPERATORS
            ):
                parts = [left, right]
            case ast.Call(ast.Name(name), [argument], []) if name.lower() in OF_ONE:
                parts = [argument]
            case ast.Call(ast.Name(name), [_, _, *_] as arguments, []) if (
                name.lower() in OF_SEVERAL
            ):
                parts = arguments
            case _:
                raise PipelineError(
                    f"{self.place}: {ast.get_source_segment(_as_python(self.text), node)!r:.80} is "
                    "not arithmetic; use + - * / ^, a comparison, "
                    f"or {some([*OF_ONE, *OF_SEVERAL])}"
                )
        for part in parts:
            yield from self._names(part, depth + 1)


def parse(text: str, place: str) -> ast.expr:
    limits.check(len(text), limits.FORMULA_CHARACTERS, f"{place}: characters", "shorten it")
    try:
        return ast.parse(_as_python(text), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        cause = getattr(error, "msg", "it is nested too deeply")
        raise PipelineError(f"{place}: cannot read {text!r:.80} ({cause}); mend it") from None


def _as_python(text: str) -> str:
    return " ".join(text.replace("^", "**").replace("\u2212", "-").split())
