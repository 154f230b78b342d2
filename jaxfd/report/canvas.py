"""The figures' common look, and their two outputs: SVG for the page and PDF for a paper.

Margins are worked out from the labels, because Matplotlib's layout passes cost more than drawing.
"""

import io
import textwrap
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import matplotlib
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path

from jaxfd.report.formats import printable
from jaxfd.report.summary import LEAKY, Outcome, split_name

# Okabe and Ito's colour-blind-safe set, with Tol's indigo and wine for its yellow and black.
PALETTE = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#882255"
MARKERS = "osD^vPX*"
INK, GREY, WARNING = "#1f2933", "#66717e", "#b23c00"
COLUMN = 3.45  # inches: one column of a two-column paper
LINE = 0.145  # inches: one line of text
_FONT_SIZE = 8
_CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Zen Hei"),
    *("Microsoft YaHei", "Malgun Gothic", "Hiragino Sans GB", "Arial Unicode MS"),
)
_STYLE: dict[Any, Any] = {
    "font.size": _FONT_SIZE,
    "text.parse_math": False,  # a label's dollar signs are text
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e7eb",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    **{f"{axis}tick.major.{key}": 0 for axis in "xy" for key in ("size", "width")},
    **{f"{axis}tick.color": INK for axis in "xy"},
    "savefig.dpi": 200,
    "svg.fonttype": "none",
    "svg.hashsalt": "jaxfd",  # the same results give the same bytes
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}
_drawing = threading.Lock()  # Matplotlib's settings are global


class Picture(NamedTuple):
    svg: bytes  # empty if the page does not show it
    pdf: bytes


@contextmanager
def style() -> Iterator[None]:
    """Draw inside this, whatever the user's own Matplotlib settings are."""
    with _drawing, matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        matplotlib.rcParams["font.family"] = [*_fonts(), "sans-serif"]  # the last is for browsers
        yield


def plot_area(
    height: float,
    *,
    width: float | None = None,
    left: float = 0.5,
    below: float = 0.42,
    legend: Sequence[str] = (),
) -> Axes:
    """Axes of this size in inches, on a figure that has room for their labels and a legend."""
    width = width or max(COLUMN - left - 0.12, COLUMN / 2)
    whole = left + width + 0.12
    rows = -(-len(legend) // _legend_columns(legend, whole))
    lines = max((name.count("\n") + 1 for name in legend), default=0)
    below += rows * (lines * LINE + 0.02)
    tall = below + height + 0.06
    box = left / whole, below / tall, width / whole, height / tall
    return Figure(figsize=(whole, tall)).add_axes(box)


def add_legend(axes: Axes, handles: Sequence[Artist], names: Sequence[str]) -> None:
    """Fill the room that `plot_area` left for these names."""
    figure = _figure(axes)
    columns = _legend_columns(names, figure.get_figwidth())
    figure.legend(
        handles,
        names,
        loc="lower center",
        ncols=columns,
        frameon=False,
        borderpad=0,
        labelspacing=0.35,
        columnspacing=1.2,
        handlelength=1.8,
        handletextpad=0.5,
    )


def picture(axes: Axes, title: str, levels: Sequence[str], *, on_page: bool = True) -> Picture:
    """Finish a figure under a heading, which always names the split level."""
    figure = _figure(axes)
    width, height = figure.get_size_inches()
    split = f"split: {' and '.join(map(split_name, levels))}"
    heading = wrap(" · ".join(filter(None, [title, split])), int(width * 16))
    taller = height + (heading.count("\n") + 1) * LINE + 0.08
    figure.set_size_inches(width, taller)
    box = axes.get_position()
    axes.set_position((box.x0, box.y0 * height / taller, box.width, box.height * height / taller))
    colour = WARNING if LEAKY in levels else GREY
    figure.text(0.04 / width, 1 - 0.04 / taller, heading, color=colour, va="top")

    svg, pdf = io.BytesIO(), io.BytesIO()
    if on_page:
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Picture(svg.getvalue(), pdf.getvalue())


def looks(outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    """A colour and a marker for each. If there are enough, a setting keeps its own throughout."""
    asked = [o for o in outcomes if not o.entry.baseline]
    numbers = [o.number for o in asked]
    if max(numbers, default=0) >= len(PALETTE) or len(set(numbers)) < len(numbers):
        numbers = [place % len(PALETTE) for place in range(len(asked))]
    own = {
        o: {"color": PALETTE[n], "marker": MARKERS[n]} for o, n in zip(asked, numbers, strict=True)
    }
    baseline = {"color": GREY, "marker": "."}
    return [
        own.get(o) or baseline | {"linestyle": "--" if o.name.startswith("linear") else ":"}
        for o in outcomes
    ]


def class_names(labels: Sequence[str]) -> list[str]:
    """The labels, with its number for any that the installed fonts cannot draw."""
    return [printable(x) if can_draw(x) else f"class {i}" for i, x in enumerate(labels, start=1)]


def can_draw(text: str) -> bool:
    fonts = [font_manager.get_font(font_manager.findfont(family)) for family in _fonts()]
    return all(any(font.get_char_index(ord(c)) for font in fonts) for c in printable(text))


def wrap(text: str, characters: int) -> str:
    return textwrap.fill(printable(text), characters, break_on_hyphens=False)


def text_width(texts: Sequence[str]) -> float:
    """The widest line's width, in inches."""
    font = font_manager.FontProperties()
    lines = (line for text in texts for line in text.splitlines())
    widths = (text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines)
    return max(widths, default=0) / 72


def _legend_columns(names: Sequence[str], width: float) -> int:
    return max(1, min(len(names), int(width / (text_width(names) + 0.4))))


def _figure(axes: Axes) -> Figure:
    assert isinstance(axes.figure, Figure)
    return axes.figure


@cache
def _fonts() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *[name for name in _CJK_FONTS if name in installed][:1]]
