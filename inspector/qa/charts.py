"""The charts of a report, each as the `src` of an <img>."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from inspector.qa.trends import Trends
from inspector.records.pages import AMBER, BLUE, GREEN, MUTED, RED, chart, figure
from inspector.vision.reason import Reason

COLOURS: dict[str, str] = {
    Reason.MISMATCH: RED,
    Reason.UNREADABLE: "#e8a317",
    Reason.PRINT_DEFECT: BLUE,
    Reason.NOT_FOUND: "#8a94a3",
    Reason.DUPLICATE: "#8e4ec6",
    Reason.NO_EXPECTED: "#12a594",
    Reason.BAD_FRAME: "#7a4b2a",
    Reason.LATE: "#e879b9",
    Reason.STOPPED: "#1b2430",
    Reason.FAULT: "#9bb52c",
    Reason.MISPLACED: "#f26b21",
    Reason.WRONG_DESIGN: "#5bc0eb",
}
_TICKS = 5


def draw_charts(trends: Trends, timed: bool) -> list[tuple[str, str, str]]:
    """A title, a caption and a picture for each chart that has something to show."""
    each = f"Each step is {trends.stretch_cards:,} cards."
    charts = [("Yield", f"The share of cards that passed. {each}", _yield(trends, timed))]
    if trends.rejects:
        charts.append(("Reasons", f"The share that failed, by reason. {each}", _reasons(trends, timed)))
    if trends.faults:
        caption = f"{'Of the key. ' if trends.fields else ''}Numbers that are mostly at fault are left out."
        charts.append(("Failures by character position", caption, _positions(trends)))
    if any(stretch.measured for stretch in trends.stretches):
        caption = "Focus and contrast are 1 in the scans. Quality is that of the cards that passed."
        charts.append(("Drift", caption, _drift(trends, timed)))
    if any(stretch.measured["offset_mm"] for stretch in trends.stretches):
        caption = "How far off its place, and how far askew, the worst print of the cards that passed is."
        charts.append(("Place", caption, _place(trends, timed)))
    return [(title, caption, chart(axes.get_figure(root=True))) for title, caption, axes in charts]  # type: ignore[arg-type]


def _yield(trends: Trends, timed: bool) -> Axes:
    axes = _timeline(trends, timed)
    shares = _shares(trends, Reason.OK)
    axes.stairs(shares, _edges(trends), baseline=None, color=GREEN, linewidth=2)
    axes.axhline(trends.passed / trends.cards, color=MUTED, linewidth=0.8, linestyle="--")
    span = max(1 - min(shares), 0.01)
    axes.set_ylim(max(1 - 1.3 * span, -0.02), 1 + 0.04 * span)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return axes


def _reasons(trends: Trends, timed: bool) -> Axes:
    axes = _timeline(trends, timed)
    below = np.zeros(len(trends.stretches))
    for reason, _ in trends.rejects:
        above = below + _shares(trends, reason)
        axes.stairs(above, _edges(trends), baseline=below, fill=True, color=COLOURS[reason], label=reason)
        below = above
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _with_legend(axes)


def _positions(trends: Trends) -> Axes:
    axes = _axes()
    positions = range(1, max(trends.length, *(position for _, position in trends.faults)) + 1)
    below = np.zeros(len(positions))
    for reason, _ in trends.rejects:
        counts = [trends.faults[reason, position] for position in positions]
        if any(counts):
            axes.bar(positions, counts, bottom=below, color=COLOURS[reason], label=reason)
            below += counts
    axes.set(
        xlim=(0.3, len(positions) + 0.7), ylim=(0, 1.05 * below.max()), xlabel="character", ylabel="cards"
    )
    axes.set_xticks(positions[:: 1 if len(positions) <= 16 else 4])
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return _with_legend(axes)


def _drift(trends: Trends, timed: bool) -> Axes:
    axes = _timeline(trends, timed)
    for name, colour in ("quality", GREEN), ("focus", BLUE), ("contrast", AMBER), ("glare", MUTED):
        means = [stretch.mean(name) for stretch in trends.stretches]
        axes.stairs(means, _edges(trends), baseline=None, color=colour, linewidth=1.6, label=name)
    axes.set_ylim(-0.03, max(1.2, axes.get_ylim()[1]))
    return _with_legend(axes)


def _place(trends: Trends, timed: bool) -> Axes:
    axes = _timeline(trends, timed)
    for name, label, colour in ("offset_mm", "offset, mm", BLUE), ("angle_deg", "angle, degrees", AMBER):
        means = [stretch.mean(name) for stretch in trends.stretches]
        axes.stairs(means, _edges(trends), baseline=None, color=colour, linewidth=1.6, label=label)
    axes.set_ylim(0, max(1.0, axes.get_ylim()[1]))
    return _with_legend(axes)


def _axes() -> Axes:
    axes = figure(5.6, 2.7).subplots()
    axes.grid(axis="y")
    return axes


def _timeline(trends: Trends, timed: bool) -> Axes:
    """Cards run evenly along it, so that a night's pause takes no room."""
    axes = _axes()
    ticks = range(0, len(trends.stretches), -(-len(trends.stretches) // _TICKS))
    first, last = trends.stretches[0].start, trends.stretches[-1].start
    clock = "%H:%M:%S" if first.date() == last.date() else "%d %b %H:%M"
    marked = [trends.stretches[tick] for tick in ticks]
    labels = [f"{one.first_seq:,}" + (f"\n{one.start:{clock}}" if timed else "") for one in marked]
    axes.set_xticks([tick * trends.stretch_cards for tick in ticks], labels)
    axes.set(xlim=(0, trends.cards), xlabel="card, and time in UTC" if timed else "card")
    return axes


def _with_legend(axes: Axes) -> Axes:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, borderaxespad=0, handlelength=1)
    return axes


def _edges(trends: Trends) -> list[int]:
    return [*range(0, trends.cards, trends.stretch_cards), trends.cards]


def _shares(trends: Trends, reason: str) -> list[float]:
    return [stretch.reasons[reason] / stretch.reasons.total() for stretch in trends.stretches]
