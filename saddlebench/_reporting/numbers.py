"""Numbers as the tables show them."""

import math
from collections.abc import Sequence

from .document import Number

NOTHING = Number("–")


def risk(value: float | None, interval: Sequence[float] | None = None) -> Number:
    """1.23e-4 [1.18,1.29]: the interval shares the value's power of ten."""
    if value is None:
        return NOTHING
    if value == 0:
        return Number(f"0 [{risk(interval[0])},{risk(interval[1])}]" if interval and interval[1] else "0")
    mantissa, exponent = f"{value:.2e}".split("e")
    ends = " [" + ",".join(_mantissa(end / 10.0 ** int(exponent)) for end in interval) + "]" if interval else ""
    return Number(f"{mantissa}e{int(exponent):+d}{ends}")


def _mantissa(value: float) -> str:
    return f"{value:.2f}" if abs(value) < 9.995 else f"{value:.1f}" if abs(value) < 99.95 else f"{value:.0f}"


def figure(value: float | None, interval: Sequence[float] | None = None) -> Number:
    """Three significant digits, without a power of ten where that reads well."""
    if value is None:
        return NOTHING
    if not 1e-3 <= abs(value) < 1e5:
        return risk(value, interval)
    digits = max(0, 2 - math.floor(math.log10(abs(float(f"{value:.2e}")))))
    ends = f" [{interval[0]:.{digits}f},{interval[1]:.{digits}f}]" if interval else ""
    return Number(f"{value:.{digits}f}{ends}")


def exponent(value: float | None, interval: Sequence[float] | None = None) -> Number:
    if value is None:
        return NOTHING
    return Number(f"{value:z.2f}" + (f" [{interval[0]:z.2f},{interval[1]:z.2f}]" if interval else ""))


def metric(value: float | None, interval: Sequence[float] | None = None) -> Number:
    if value is None or not 0.01 <= abs(value) < 100:
        return figure(value, interval)
    return Number(f"{value:.4f}" + (f" [{interval[0]:.4f},{interval[1]:.4f}]" if interval else ""))


def difference(value: float | None, interval: Sequence[float] | None = None) -> Number:
    """With its sign, and with two significant digits of the largest of the three numbers."""
    if value is None:
        return NOTHING
    largest = max(map(abs, [value, *(interval or ())]))
    form = (
        f"+z.{max(0, 1 - math.floor(math.log10(largest)))}f" if 1e-5 <= largest < 1e5 else "+.1e" if largest else ".0f"
    )
    return Number(f"{value:{form}}" + (f" [{interval[0]:{form}},{interval[1]:{form}}]" if interval else ""))


def count(value: float | None) -> Number:
    if value is None:
        return NOTHING
    return Number(f"{round(value)}") if value < 1e8 else risk(value)


def seconds(value: float | None) -> Number:
    if value is None:
        return NOTHING
    scale, unit = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return Number(f"{figure(value * scale)} {unit}")


def setting(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else "none" if value is None else str(value)
