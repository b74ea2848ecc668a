"""The charts of segments. Names are long, so each segment goes by the letter of its row in the table above."""

import altair as alt
import polars as pl

from .drawing import ACCENT, INK, MAIN, QUIET, SHORT_AMOUNT, THIRD_WIDTH, plot, svg

_HEIGHT = 180
_LEAST_ROW_HEIGHT = 16
_MAP_WIDTH = THIRD_WIDTH - 50
_HEXAGON = "M0,-1.155L1,-0.577L1,0.577L0,1.155L-1,0.577L-1,-0.577Z"


def profiles(rows: pl.DataFrame, currency: str) -> str:
    """Each `letter` at its `pace` and order `size`, as large as its `members`."""
    axis = {"labelExpr": SHORT_AMOUNT, "grid": False}
    base = plot(rows).encode(
        x=alt.X("pace:Q", title="Orders a year (log scale)", **_logarithmic(rows["pace"], axis)),
        y=alt.Y("size:Q", title=f"Order size ({currency}, log scale)", **_logarithmic(rows["size"], axis)),
    )
    area = alt.Size("members:Q", legend=None, scale={"range": [200, 1100]})
    chart = alt.layer(
        base.mark_circle(opacity=0.85, stroke="white").encode(size=area),
        base.mark_text(color="white", fontWeight="bold").encode(text="letter:N"),
    )
    return svg(chart.properties(height=_HEIGHT), THIRD_WIDTH)


def _logarithmic(values: pl.Series, axis: dict) -> dict:
    """A scale that has room for zero, with ticks at 1, 3, 10, 30 and so on."""
    numbers = values.cast(pl.Float64).to_list()
    low, high = (min(numbers) + 1) / 2 - 1, (max(numbers) + 1) * 2
    ticks = [0, *(digit * 10**power for power in range(12) for digit in (1, 3))]
    return {
        "scale": {"type": "symlog", "domain": [low, high], "nice": False},
        "axis": axis | {"values": [tick for tick in ticks if low <= tick <= high], "labelOverlap": True},
    }


def flows(rows: pl.DataFrame) -> str:
    """The `members` that went from each `origin` to each `destination`."""
    origins, destinations = (
        sorted(set(rows[end]), key=lambda label: (len(label), label)) for end in ("origin", "destination")
    )
    base = plot(rows.with_columns(stayed=pl.col("origin") == pl.col("destination"))).encode(
        x=alt.X("destination:N", title="This month", sort=destinations, axis={"labelAngle": 0}),
        y=alt.Y("origin:N", title="Last month", sort=origins),
    )
    colours = {"domain": [True, False], "range": [QUIET, ACCENT]}
    chart = alt.layer(
        base.mark_rect(stroke="white", strokeWidth=2).encode(
            color=alt.Color("stayed:N", scale=colours, legend=None),
            opacity=alt.Opacity("members:Q", scale={"type": "sqrt", "range": [0.15, 0.7]}, legend=None),
        ),
        base.mark_text(fontSize=10).encode(text=alt.Text("members:Q", format=",d")),
    )
    return svg(chart.properties(height=max(_HEIGHT, _LEAST_ROW_HEIGHT * len(origins))), THIRD_WIDTH)


def choice_of_k(rows: pl.DataFrame, criterion: str) -> str:
    """The `value` for each number of `clusters`, and the one `chosen`."""
    base = plot(rows).encode(
        x=alt.X("clusters:O", title="Number of segments", axis={"labelAngle": 0}),
        y=alt.Y("value:Q", title=criterion, scale={"zero": False, "padding": 10}, axis={"tickCount": 4}),
    )
    colours = {"domain": [True, False], "range": [ACCENT, MAIN]}
    chart = alt.layer(
        base.mark_line(),
        base.mark_circle(opacity=1, size=70).encode(color=alt.Color("chosen:N", scale=colours, legend=None)),
    )
    return svg(chart.properties(height=_HEIGHT), THIRD_WIDTH)


def u_matrix(rows: pl.DataFrame) -> str:
    """A hexagon with its `letter` at each `grid_x` and `grid_y`, shaded by `u_height`."""
    across, up = (max(rows[name]) + 1.4 for name in ("grid_x", "grid_y"))
    unit = _MAP_WIDTH / max(across, up)
    bare = {"labels": False, "ticks": False, "grid": False, "domain": False}
    base = plot(rows).encode(
        x=alt.X("grid_x:Q", title="Across the map", axis=bare, scale=_sheet(0, _MAP_WIDTH, across, unit)),
        y=alt.Y("grid_y:Q", title="Up the map", axis=bare, scale=_sheet(up * unit, 0, up, unit)),
    )
    shade = alt.Color(
        "u_height:Q",
        title="Distance",
        scale={"range": ["#f1f7f8", "#3f97a8"]},
        legend={"gradientLength": 140, "gradientThickness": 8, "format": ".2f"},
    )
    chart = alt.layer(
        base.mark_point(shape=_HEXAGON, size=unit**2, filled=True, opacity=1, stroke="white").encode(
            color=shade
        ),
        base.mark_text(color=INK, fontSize=min(11, unit * 0.6)).encode(text="letter:N"),
    )
    return svg(chart.properties(height=up * unit), THIRD_WIDTH)


def _sheet(start: float, end: float, units: float, unit: float) -> dict:
    """A scale of `unit` pixels a step, centred between `start` and `end`, so that the hexagons meet."""
    middle, reach = (start + end) / 2, units * unit / 2 * (1 if end > start else -1)
    return {"domain": [-0.7, units - 0.7], "range": [middle - reach, middle + reach], "nice": False}
