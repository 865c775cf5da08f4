"""Rates such as sqrt(log(n))/(n*sigma). They are parsed, never run as code."""

import ast
import math
import operator
from collections.abc import Callable

_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}
_SPELT = {"σ": "sigma", "δ": "delta"}
_GRAMMAR = "use n, sigma, delta, d, numbers, + - * / ^, log() and sqrt(), as in sqrt(log(n))/(n*sigma)"


class Rate:
    """A function of n. The other symbols are constants, which no slope depends on; they count as 1."""

    def __init__(self, text: str, delta: float | None = None) -> None:
        self._symbols = {"sigma": 1.0, "σ": 1.0, "d": 1.0, "delta": delta or 0.05, "δ": delta or 0.05}
        try:
            self._tree = ast.parse(text[:200].strip().replace("^", "**").replace("−", "-"), mode="eval").body
        except (SyntaxError, ValueError):
            raise ValueError(_GRAMMAR) from None
        self(1000)

    @property
    def variables(self) -> list[str]:
        """The symbols other than n, each once and as it is first written."""
        names = sorted((node.col_offset, node.id) for node in ast.walk(self._tree) if isinstance(node, ast.Name))
        first: dict[str, str] = {}
        for name in (name for _, name in names if name in self._symbols):
            first.setdefault(_SPELT.get(name, name), name)
        return list(first.values())

    def __call__(self, n: float) -> float:
        return self._at(n, math.log)

    @property
    def power(self) -> float:
        """The exponent of n for large n, logarithms aside."""
        high, low = (self._at(n, lambda _: 1.0) for n in (1e24, 1e21))
        return round(math.log(high / low) / math.log(1e3), 6)

    def _at(self, n: float, log: Callable[[float], float]) -> float:
        def value(node: ast.expr) -> float:
            match node:
                case ast.Constant(int(number) | float(number)):
                    return float(number)
                case ast.Name("n"):
                    return n
                case ast.Name(name) if name in self._symbols:
                    return self._symbols[name]
                case ast.UnaryOp(ast.USub(), operand):
                    return -value(operand)
                case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                    return _OPERATORS[type(op)](value(left), value(right))
                case ast.Call(ast.Name("log" | "sqrt" as name), [argument], []):
                    return (log if name == "log" else math.sqrt)(value(argument))
            raise ValueError(_GRAMMAR)

        try:
            if 0 < (result := value(self._tree)) < math.inf:
                return result
        except ArithmeticError:
            pass
        raise ValueError(f"it must be positive and finite, also at n = {n:g}")
