"""Figures as files, the same bytes for the same numbers."""

import io
import warnings

from .destination import Destination
from .document import Block, Figure

_NO_DATES = {
    "svg": {"Date": None, "Creator": None, "Type": None, "Format": None},
    "pdf": {"CreationDate": None},
    "png": {"Software": None},
}


def picture(figure: Figure, kind: str, name: str) -> bytes:
    """`name` keeps the ids of several SVG figures in one page apart."""
    import matplotlib.figure
    import matplotlib.style

    settings = {"font.size": 9, "svg.hashsalt": name, "svg.fonttype": "none", "pdf.fonttype": 42}
    # Users' names may have characters that the font lacks; a box is drawn, and that is enough.
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        canvas = matplotlib.figure.Figure(layout="constrained", label=name)
        figure.draw(canvas)
        canvas.savefig(content := io.BytesIO(), format=kind, dpi=110, metadata=_NO_DATES[kind])
    return content.getvalue()


def draw_figures(blocks: list[Block], destination: Destination) -> tuple[dict[int, str], dict[str, bytes]]:
    """The figures' relative paths, by place in `blocks`; and their content, by path.

    Print has no switch between measures, so it gets the strong and the weak risk.
    """
    paths: dict[int, str] = {}
    contents = {}
    for place, block in enumerate(blocks):
        if isinstance(block, Figure) and block.measure != "primal":
            paths[place] = path = destination.figure(len(paths) + 1)
            contents[path] = picture(block, path.rpartition(".")[2], path)
    return paths, contents
