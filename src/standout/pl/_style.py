"""The look that all figures share. It is set on each axes, so the user's rcParams stay as they are."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from numpy.typing import NDArray


class Look(NamedTuple):
    """Direction shows in shape as well as in colour."""

    colour: str
    marker: str
    name: str


# Okabe and Ito's palette, whose colours stay apart in colour blindness.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY, FAINT, INK = "#8F979F", "#ECEFF1", "#1C2126"
LOOKS = {0: Look(GREY, "o", "no call"), -1: Look(PALETTE[0], "v", "down"), 1: Look(PALETTE[1], "^", "up")}
SMALL = "small"
SMALLEST_TEXT = 6  # In points.
LONGEST_LABEL = 30
MOST_NAMED_ROWS = 60
MOST_VECTOR_POINTS = 2000
LOG2_EXPRESSION = "log$_2$ expression"
OPTION_NAMES = {
    "n_max": r"$N_\mathrm{max}$",
    "k": "$k$",
    "penalty": "penalty",
    "fdr": "FDR",
    "min_fold": "least fold",
    "leave_out": "tissues left out",
}


def prepared(ax: Axes | None, width: float = 5.5, height: float = 3.8) -> Axes:
    """The user's axes, or those of a new figure of this size in inches."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(False)
    ax.tick_params(labelsize=SMALL)
    return ax


def prepared_for_rows(ax: Axes | None, n_rows: int) -> tuple[Axes, bool]:
    """Axes with a row for each of many things, and whether there is room to name them all."""
    ax = prepared(ax, height=max(2.8, 0.14 * n_rows + 1) if n_rows <= MOST_NAMED_ROWS else 3.8)
    margin = max(0.7, n_rows / 50)
    ax.set_ylim(-margin, n_rows - 1 + margin)
    ax.tick_params(axis="y", length=0)
    all_named = bool(extent(ax)[1] / n_rows >= SMALLEST_TEXT)
    if not all_named:
        ax.set(yticks=[], ylabel=f"all {n_rows:,}, ranked")
    return ax, all_named


def plain(label: object, most: int = LONGEST_LABEL) -> str:
    """A user's label, shortened in the middle, where IDs differ least, and never read as mathematics."""
    text = " ".join(str(label).split())
    if len(text) > most:
        text = f"{text[: most // 2]}\N{HORIZONTAL ELLIPSIS}{text[-(most // 2 - 1) :]}"
    return text.replace("$", r"\$")


def entitle(ax: Axes, title: str) -> None:
    """Beside the legend, which must be there already, or above it if the axes are too narrow for both."""
    # Given no y, matplotlib measures both axes again at every draw in order to place the title.
    text, key = ax.set_title(title, loc="left", y=1, fontsize="medium"), ax.get_legend()
    if key and text.get_window_extent().width + key.get_window_extent().width > 0.95 * ax.bbox.width:
        ax.set_title(title, loc="left", y=1, fontsize="medium", pad=2 * line_height())


def line_height() -> float:
    """Of small text, in points."""
    return 1.15 * FontProperties(size=SMALL).get_size_in_points()


def extent(ax: Axes) -> NDArray[np.float64]:
    """The width and height of the axes, in points."""
    return np.asarray(ax.bbox.size) * 72 / ax.figure.dpi


def name_ticks(ax: Axes, axis: Axis, labels: Iterable[object], at: NDArray[Any] | None = None) -> None:
    """Name the positions `at`, or 0, 1, ...; upright if names would collide, and only some if need be."""
    names = [plain(label) for label in labels]
    is_x = axis is ax.xaxis
    room = extent(ax)[0 if is_x else 1] / max(len(names), 1)
    upright = is_x and 0.55 * line_height() * max(map(len, names), default=0) > 0.9 * room
    size = np.clip(room * 0.85, SMALLEST_TEXT, line_height() / 1.15)
    every = int(np.ceil(size / room))
    places = np.arange(len(names)) if at is None else at
    axis.set_ticks(places[::every], names[::every], fontsize=size, rotation=90 * upright)


def scatter_calls(ax: Axes, x: NDArray[Any], y: NDArray[Any], calls: NDArray[Any]) -> None:
    """Points, with those that are called on top."""
    size = float(np.clip(1500 / len(x), 5, 22))
    for call, look in LOOKS.items():
        chosen = calls == call
        ax.scatter(
            x[chosen],
            y[chosen],
            s=size + 20 * abs(call),
            color=look.colour,
            marker=look.marker,
            linewidths=0,
            zorder=2 + abs(call),
            rasterized=bool(chosen.sum() > MOST_VECTOR_POINTS),
        )


def call_keys(calls: NDArray[Any]) -> list[Artist]:
    """Legend entries for the directions that occur."""
    looks = [LOOKS[call] for call in (1, -1) if (calls == call).any()]
    return [Line2D([], [], color=colour, marker=marker, ls="", label=name) for colour, marker, name in looks]


def legend(ax: Axes, keys: Sequence[Artist]) -> None:
    """In a row above the right end of the axes, where it hides nothing."""
    if keys:
        ax.legend(
            handles=keys,
            loc="lower right",
            bbox_to_anchor=(1, 1),
            ncols=len(keys),
            frameon=False,
            fontsize=SMALL,
            borderpad=0,
            handlelength=1,
            handletextpad=0.4,
            columnspacing=1,
        )


def colour_bar(ax: Axes, image: AxesImage, label: str) -> None:
    """An inset, so that it is as tall as the image and moves no other axes."""
    bar = ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.04, 1)), label=label)
    bar.outline.set_visible(False)
    bar.ax.tick_params(labelsize=SMALL)


def significance(pvalues: NDArray[Any]) -> NDArray[np.float64]:
    """-log10 p. A p-value that was rounded to 0 is drawn level with the smallest other one."""
    return -np.log10(np.maximum(pvalues, pvalues.min(initial=1, where=pvalues > 0)), dtype=float)
