"""Figures for a paper: a site's daily presence against effort, and its dates by hour of day."""

import io
from collections.abc import Iterator, Mapping, Sequence
from datetime import tzinfo
from functools import partial

import numpy as np
from matplotlib import dates, rc_context
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from orca_integrations.paths import folded
from orca_integrations.tabular.spreadsheet import distinct
from orca_plugin.exchange.clips import safe_name
from orca_plugin.presence import CONFIRMED, DOUBTFUL, LIKELY, Flags
from orca_plugin.survey import periods
from orca_plugin.survey.counts import counts
from orca_plugin.survey.periods import DAY_S, HOUR_S, Periods
from orca_plugin.survey.site import Indices, Site
from orca_plugin.survey.sun import Position, is_night

# These stay apart in grey, and for colour-blind readers.
_STATES = {
    CONFIRMED: ("#08306b", "Confirmed"),
    LIKELY: ("#3d95ce", "Likely"),
    DOUBTFUL: ("#f2b447", "Doubtful, not reviewed"),
    "absent": ("#ffffff", "Not found"),
    "unheard": ("#c9c9c9", "Not recording"),
}
_NIGHT, _TWILIGHT = "#5b4a9e30", "#2e2360"
_NIGHT_STEP_S = 300
_STYLE = {"font.size": 8, "pdf.fonttype": 42, "text.parse_math": False}
_WIDTH = 7.0  # inches, that of a journal's page


def figures(
    sites: Sequence[Site], zone: tzinfo, positions: Mapping[str, Position]
) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content. A site with no clock times has none."""
    stems = distinct(f"{safe_name(site.name)}-" if site.name else "" for site in sites)
    known = {folded(name): position for name, position in positions.items()}
    with rc_context(_STYLE):  # type: ignore[arg-type]
        for site, stem in zip(sites, stems, strict=True):
            if not len(site.effort):
                continue
            chart = _Chart(site, zone)
            position = known.get(folded(site.name), known.get(""))
            for name, figure in {"daily": chart.daily(), "hourly": chart.hourly(position)}.items():
                for form in ("pdf", "png"):
                    figure.savefig(buffer := io.BytesIO(), format=form, dpi=300)
                    yield f"{stem}{name}.{form}", buffer.getvalue()


class _Chart:
    """Dates are numbered as matplotlib does, by the local calendar."""

    def __init__(self, site: Site, zone: tzinfo) -> None:
        self._site, self._zone = site, zone
        self._days = periods.days(site.effort, zone)
        hours = periods.hours(self._days)
        local = [periods.moment(start, zone) for start in hours[:, 0].tolist()]
        self._dates = np.unique(numbers := dates.date2num([time.date() for time in local]))  # type: ignore[no-untyped-call]
        self._day = self._dates.searchsorted(numbers)
        self._hour, self._hours = np.array([time.hour for time in local]), hours
        self._counts = counts(site, hours)
        self._states = np.array(list(map(list(_STATES).index, self._counts.states)))

    def daily(self) -> Figure:
        figure = Figure(figsize=(_WIDTH, 3), layout="constrained")
        calls, effort = figure.subplots(2, sharex=True, height_ratios=[3, 1])
        heard = np.bincount(self._day, self._counts.effort_s) / HOUR_S
        below, shown = np.zeros(len(self._dates)), [CONFIRMED, LIKELY, DOUBTFUL, "unheard"]
        for number, state in enumerate(shown[:3]):
            hours = np.bincount(self._day, self._states == number)
            self._bars(calls, below, below := below + hours, _STATES[state][0])
        top = max(1, below.max()) * 1.05
        self._bars(calls, 0 * below, top * (heard == 0), _STATES["unheard"][0])
        self._bars(effort, 0 * below, heard, "#555555")
        calls.set(ylabel="Hours with calls", ylim=(0, top))
        calls.yaxis.set_major_locator(MaxNLocator(integer=True, nbins=6))
        effort.set(ylabel="Effort (h)", ylim=(0, heard.max() * 1.05))
        for axes in (calls, effort):
            axes.spines[["top", "right"]].set_visible(False)
        return self._finished(figure, effort, [_key(*_STATES[state]) for state in shown])

    def hourly(self, position: Position | None) -> Figure:
        figure = Figure(figsize=(_WIDTH, 3.4), layout="constrained")
        axes, columns = figure.subplots(), (self._dates - self._dates[0]).astype(int)
        # When the clocks go back, two hours share a cell, and it shows the better.
        grid = np.full((24, columns[-1] + 1), len(_STATES) - 1)
        np.minimum.at(grid, (self._hour, columns[self._day]), self._states)
        extent = self._dates[0], self._dates[-1] + 1, 0, 24
        show = partial(
            axes.imshow, origin="lower", extent=extent, aspect="auto", interpolation="none", vmin=0
        )
        colours = ListedColormap([colour for colour, _ in _STATES.values()])
        show(grid, colours, vmax=len(_STATES) - 1)
        keys = [_key(*state) for state in _STATES.values()]
        if position:
            night = self._night(position, columns)
            # Only empty hours are shaded, so that each status keeps its colour. Lines go over all.
            if len(self._dates) > 1 and night.any() and not night.all():
                axes.contour(
                    night, [0.5], colors=_TWILIGHT, linewidths=0.6, origin="lower", extent=extent
                )
            night &= np.repeat(grid >= list(_STATES).index("absent"), len(night) // 24, 0)
            show(night, ListedColormap(["#00000000", _NIGHT]), vmax=1)
            keys.append(_key(_NIGHT, "Night"))
        axes.set(ylabel=f"Hour of day ({self._zone})", yticks=range(0, 25, 6))
        return self._finished(figure, axes, keys)

    def _night(self, position: Position, columns: Indices) -> Flags:
        """[steps of the day, dates]"""
        offsets = np.arange(0, HOUR_S, _NIGHT_STEP_S) + _NIGHT_STEP_S / 2
        night = np.zeros((24, columns[-1] + 1, len(offsets)), bool)
        night[self._hour, columns[self._day]] = is_night(self._hours[:, :1] + offsets, position)
        return night.transpose(0, 2, 1).reshape(DAY_S // _NIGHT_STEP_S, -1)

    def _bars(self, axes: Axes, low: Periods, high: Periods, colour: str) -> None:
        """One shape for all the days, since a bar each would be slow to draw and leave seams."""
        gap = 0.08 if len(self._dates) <= 60 else 0
        edges = np.column_stack([self._dates + gap] * 2 + [self._dates + 1 - gap] * 2).ravel()
        heights = np.column_stack([low, high, high, low]).ravel()
        axes.fill_between(edges, np.repeat(low, 4), heights, facecolor=colour, linewidth=0)

    def _finished(self, figure: Figure, axes: Axes, keys: Sequence[Patch]) -> Figure:
        axes.set(xlim=(self._dates[0], self._dates[-1] + 1), xlabel=f"Date ({self._zone})")
        if len(self._dates) <= 12:
            labels = [f"{dates.num2date(day):%d %b\n%Y}" for day in self._dates]  # type: ignore[no-untyped-call]
            axes.set_xticks(self._dates + 0.5, labels)
        else:
            locator = dates.AutoDateLocator(minticks=4, maxticks=13)  # type: ignore[no-untyped-call]
            axes.xaxis.set_major_locator(locator)
            axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        figure.axes[0].set_title(self._site.name, loc="left", fontweight="bold")
        figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
        return figure


def _key(colour: str, label: str) -> Patch:
    return Patch(facecolor=colour, edgecolor="#888888", linewidth=0.4, label=label)
