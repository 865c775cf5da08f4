"""A claimed rate as plain text, LaTeX and MathML."""

import ast
import html
import re
from collections.abc import Mapping
from functools import reduce
from typing import NamedTuple

_GREEK = {"alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ε", "eta": "η", "kappa": "κ"}
_GREEK |= {"lambda": "λ", "mu": "μ", "rho": "ρ", "sigma": "σ", "tau": "τ"}
_COMMANDS = {letter: rf"\{name} " for name, letter in _GREEK.items()}
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
# How tightly an expression binds, and so where it needs brackets.
SUM, PRODUCT, LOGARITHM, POWER, ATOM = range(5)


class Typeset(NamedTuple):
    text: str
    # Empty for a formula that only its text can show.
    latex: str = ""
    mathml: str = ""
    binds: int = ATOM


def typeset(formula: str) -> Typeset:
    try:
        return _set(ast.parse(formula[:200].strip().replace("^", "**").replace("−", "-"), mode="eval").body)
    except (SyntaxError, ValueError):
        return Typeset(formula)


def symbol(name: str) -> str:
    return _GREEK.get(name, name)


def power_law(constant: float, powers: Mapping[str, float]) -> Typeset:
    """As in ≈ 1.02 · d^1.00 · σ^-1.00."""
    if not all(name.isascii() or name in _COMMANDS for name in powers):
        return Typeset(" · ".join([f"≈ {constant:.3g}", *(f"{name}^{power:z.2f}" for name, power in powers.items())]))
    about, level = Typeset("≈ ", r"\approx ", "<mo>≈</mo>"), _set(ast.Constant(float(f"{constant:.3g}")))
    factors = [_joined(Typeset(""), about, level, PRODUCT)]
    for name, power in powers.items():
        base, digits = _set(ast.Name(name)), f"{power:z.2f}"
        factors.append(_raised(base, Typeset(digits, digits, f"<mn>{digits.replace('-', '−')}</mn>")))
    return reduce(lambda a, b: _joined(a, Typeset(" · ", r"\cdot ", "<mo>·</mo>"), b, PRODUCT), factors)


def _set(node: ast.expr, stacked: bool = True) -> Typeset:
    """Only the outermost quotients are stacked, which keeps a rate to two lines."""
    match node:
        case ast.Constant(int(number) | float(number)):
            digits = f"{number:g}"
            latex = re.sub(r"e\+?(-?)0*(\d+)", r"{\\times}10^{\1\2}", digits)
            return Typeset(digits, latex, f"<mn>{digits}</mn>", ATOM if latex == digits else PRODUCT)
        case ast.Name(name) if name.isascii() or name in _COMMANDS:
            letter = _GREEK.get(name, name)
            word = name if len(name) == 1 else r"\mathit{" + name.replace("_", r"\_") + "}"
            return Typeset(letter, _COMMANDS.get(letter, word), f"<mi>{html.escape(letter)}</mi>")
        case ast.UnaryOp(ast.USub(), operand):
            a = _within(_set(operand, stacked), PRODUCT)
            return Typeset(f"-{a.text}", f"-{a.latex}", f"<mrow><mo>−</mo>{a.mathml}</mrow>", SUM)
        case ast.BinOp(left, ast.Add() | ast.Sub() as op, right):
            a, b = _set(left, stacked), _within(_set(right, stacked), PRODUCT)
            sign = "+" if isinstance(op, ast.Add) else "-"
            return _joined(a, Typeset(f" {sign} ", sign, f"<mo>{sign.replace('-', '−')}</mo>"), b, SUM)
        case ast.BinOp(left, ast.Mult(), right):
            a, b = (_within(_set(side, stacked), PRODUCT) for side in (left, right))
            gap = Typeset("·", r"\,", '<mspace width="0.17em"></mspace>')
            # Side by side, 2·3 would read as 23, and log n·σ as the logarithm of both.
            if b.text[0].isdigit() or re.search(r"(log\S* |/)\w+$", a.text):
                gap = Typeset("·", r"\cdot ", "<mo>·</mo>")
            return _joined(a, gap, b, PRODUCT)
        case ast.BinOp(left, ast.Div(), right):
            a, b = _set(left, False), _set(right, False)
            top = _within(a, POWER if a.binds == LOGARITHM else PRODUCT)
            line = _joined(top, Typeset("/", "/", '<mo lspace="0" rspace="0">/</mo>'), _within(b, POWER), PRODUCT)
            fraction = rf"\frac{{{a.latex}}}{{{b.latex}}}", f"<mfrac>{a.mathml}{b.mathml}</mfrac>"
            return Typeset(line.text, *fraction, PRODUCT) if stacked else line
        case ast.BinOp(ast.Call(ast.Name("log"), [argument], []), ast.Pow(), ast.Constant(int()) as power):
            return _logarithm(argument, _set(power))
        case ast.BinOp(left, ast.Pow(), right):
            return _raised(_within(_set(left, False), ATOM), _set(right, False))
        case ast.Call(ast.Name("log"), [argument], []):
            return _logarithm(argument, None)
        case ast.Call(ast.Name("sqrt"), [argument], []):
            a = _set(argument, False)
            return Typeset(f"√{_within(a, ATOM).text}", rf"\sqrt{{{a.latex}}}", f"<msqrt>{a.mathml}</msqrt>", POWER)
    raise ValueError("not a rate")


def _joined(a: Typeset, sign: Typeset, b: Typeset, binds: int) -> Typeset:
    mathml = f"<mrow>{a.mathml}{sign.mathml}{b.mathml}</mrow>"
    return Typeset(a.text + sign.text + b.text, a.latex + sign.latex + b.latex, mathml, binds)


def _within(a: Typeset, binds: int) -> Typeset:
    if a.binds >= binds:
        return a
    return Typeset(f"({a.text})", rf"\left({a.latex}\right)", f"<mrow><mo>(</mo>{a.mathml}<mo>)</mo></mrow>")


def _raised(a: Typeset, b: Typeset) -> Typeset:
    text = a.text + (b.text.translate(_RAISED) if b.text.isdecimal() else f"^{_within(b, ATOM).text}")
    return Typeset(text, f"{a.latex}^{{{b.latex}}}", f"<msup>{a.mathml}{b.mathml}</msup>", POWER)


def _logarithm(argument: ast.expr, power: Typeset | None) -> Typeset:
    a, log = _within(_set(argument, False), ATOM), Typeset("log", r"\log", "<mi>log</mi>")
    bare = not a.text.startswith("(")
    gap = Typeset(" ", " ", '<mspace width="0.17em"></mspace>') if bare else Typeset("")
    return _joined(_raised(log, power) if power else log, gap, a, LOGARITHM if bare else POWER)
