"""Blocks as a LaTeX document whose tables and figures can be pasted into a paper."""

import re

from .document import Block, Figure, Heading, Number, Paragraph, Table, printable

PREAMBLE = r"""\documentclass[10pt]{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern,amssymb,array,booktabs,graphicx,longtable}
\usepackage[margin=2cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\raggedright
\begin{document}"""
LONG_TABLE, LONG_TEXT = 40, 32

_SYMBOLS = {
    "√": r"$\surd$",
    "−": "$-$",
    "²": "$^2$",
    "ℓ": r"$\ell$",
    "µ": r"$\mu$",
    "‖": r"$\|$",
    "ᵀ": r"$^\top$",
}
# What pdfLaTeX can set with the packages above. Anything else would stop it, so its code point is shown.
_SETTABLE = re.compile(r"[ -~À-ÿĀ-ĥĨ-ķĹ-ľŁ-ňŌ-ťŨ-žα-ξπ-ωΓΔΘΛΞΠΣΦΨΩ±·–—‘’“”…≤≥∞→]")


def _escape(text: str) -> str:
    from pylatexenc.latexencode import unicode_to_latex

    if isinstance(text, Number):
        pieces = re.split(r"(-?\d[\d.]*(?:e[-+]\d+)?)", text.replace(",", ", "))
        powers = (re.sub(r"e\+?(-?\d+)", r"{\\times}10^{\1}", piece) for piece in pieces)
        return "".join(f"${power}$" if i % 2 else _escape(pieces[i]) for i, power in enumerate(powers)).replace(
            r"{\textasciitilde}", r"$\sim$"
        )
    characters = (
        _SYMBOLS.get(c)
        or (unicode_to_latex(c, replacement_latex_protection="braces-all") if _SETTABLE.match(c) else f"U+{ord(c):04X}")
        for c in printable(text)
    )
    # Two hyphens would become a dash, and a spec has no space at which to break a line.
    return re.sub(r"-(?=-)", "-{}", re.sub(r",(?=[a-zA-Z])", r",\\allowbreak{}", "".join(characters)))


def _table(table: Table) -> str:
    def alignment(column: int) -> str:
        if table.is_numeric(column):
            return "r"
        long = any(len(row[column]) > LONG_TEXT for row in table.rows)
        return r">{\raggedright\arraybackslash}p{4.5cm}" if long else "l"

    def line(cells: list[str]) -> str:
        # A bracket or a star at the start of a row would be taken for an argument of the line break before it.
        return "{}" * cells[0].startswith(("[", "*")) + " & ".join(cells) + r" \\"

    columns = "".join(map(alignment, range(len(table.header))))
    rows = [line([_escape(cell) for cell in row]) for row in (table.header, *table.rows)]
    caption = [rf"\emph{{{_escape(table.caption)}}}\par\nopagebreak"] if table.caption else []
    kind = "longtable" if len(rows) > LONG_TABLE else "tabular"
    head = [r"\toprule", rows[0], r"\midrule", *[r"\endhead"] * (kind == "longtable")]
    return "\n".join(
        [
            *caption,
            r"{\small",
            rf"\begin{{{kind}}}{{{columns}}}",
            *head,
            *rows[1:],
            r"\bottomrule",
            rf"\end{{{kind}}}}}",
        ]
    )


def latex(blocks: list[Block], figures: dict[int, str]) -> str:
    parts = [PREAMBLE]
    for place, block in enumerate(blocks):
        match block:
            case Heading(text, level):
                parts.append(rf"\{'sub' * (level - 1)}section*{{{_escape(text)}}}")
            case Paragraph(text, tone):
                font = {
                    "finding": r"\bfseries ",
                    "note": r"\small ",
                    "warning": r"\itshape ",
                    "command": r"\ttfamily ",
                }
                escaped = _escape(text).replace("'", r"\textquotesingle{}") if tone == "command" else _escape(text)
                parts.append(rf"{{{font.get(tone, '')}{escaped}\par}}")
            case Table():
                parts.append(_table(block))
            case Figure(caption) if place in figures:
                graphic = rf"\includegraphics[scale=0.75]{{{figures[place]}}}"
                lines = r"\begin{minipage}{\linewidth}", rf"{graphic}\par", rf"\emph{{{_escape(caption)}}}"
                parts.append("\n".join([*lines, r"\end{minipage}"]))
    return "\n\n".join([*parts, r"\end{document}"]) + "\n"
