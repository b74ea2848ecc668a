"""The charts of spend, rules and scores."""

import altair as alt
import polars as pl

from .drawing import ACCENT, HALF_WIDTH, MAIN, QUIET, SHORT_AMOUNT, plot, svg

_HEIGHT = 190
_BAR_STEP = 33
_LETTER_WIDTH = 6.5
_PARETO_POINTS = 100
_MONTH_LABELS = 6


def bars(rows: pl.DataFrame, axis: str, *, quiet: pl.Expr | None = None, is_money: bool = True) -> str:
    """A bar of each `value`, under its `label` and `figure`: beside it, a name would have no room."""
    colour = pl.lit(MAIN) if quiet is None else pl.when(quiet).then(pl.lit(QUIET)).otherwise(pl.lit(MAIN))
    room = HALF_WIDTH - 30 - _LETTER_WIDTH * max(map(len, rows["figure"]))
    base = plot(rows.select("label", "value", "figure", colour=colour).with_row_index("place")).encode(
        y=alt.Y("place:O", axis=None)
    )
    ticks = alt.Axis(tickCount=5, grid=False, labelExpr=SHORT_AMOUNT if is_money else "datum.label")
    chart = alt.layer(
        base.mark_bar(size=10, yOffset=7).encode(
            x=alt.X("value:Q", title=axis, axis=ticks), color=alt.Color("colour:N", scale=None)
        ),
        base.mark_text(align="left", dy=-6, limit=room).encode(x=alt.value(0), text="label:N"),
        base.mark_text(align="right", dy=-6, fontWeight="bold").encode(x=alt.value("width"), text="figure:N"),
    )
    return svg(chart.properties(height=_BAR_STEP * rows.height), HALF_WIDTH)


def spend_over_time(rows: pl.DataFrame, months: list[str], currency: str) -> str:
    """The `spend` of each `source` in each `month`."""
    labelled = months[:: -((len(months) - 1) // _MONTH_LABELS + 1)]
    legend = alt.Legend(title="Source", columns=3, labelLimit=100) if rows["source"].n_unique() > 1 else None
    chart = plot(rows).mark_bar()
    chart = chart.encode(
        x=alt.X(
            "month:O", title="Month", scale={"domain": months}, axis={"values": labelled, "labelAngle": 0}
        ),
        y=alt.Y("spend:Q", title=f"Spend ({currency})", axis={"labelExpr": SHORT_AMOUNT, "tickCount": 5}),
        color=alt.Color("source:N", legend=legend, sort=rows["source"].unique(maintain_order=True).to_list()),
    )
    return svg(chart.properties(height=_HEIGHT - (20 if legend else 0)), HALF_WIDTH)


def pareto(rows: pl.DataFrame, marked: int) -> str:
    """The `cumulative_share` at each `rank`, with a dot at the rank `marked`."""
    rank = pl.col("rank")
    is_sampled = (rank <= _PARETO_POINTS) | (rank % max(rows.height // _PARETO_POINTS, 1) == 0)
    origin = pl.DataFrame([(0, 0.0)], schema=rows.schema, orient="row")
    curve = pl.concat([origin, rows.filter(is_sampled | rank.is_in([marked, rows.height]))])
    axes = {
        "x": alt.X(
            "rank:Q",
            title="Number of suppliers, largest first",
            axis={"format": ",d", "tickCount": min(5, rows.height), "grid": False},
            scale={"nice": False},
        ),
        "y": alt.Y("cumulative_share:Q", title="Share of spend", axis={"format": "%", "tickCount": 5}),
    }
    chart = alt.layer(
        plot(curve).mark_area(opacity=0.12, line={"color": MAIN}).encode(**axes),
        plot(rows.filter(rank=marked)).mark_circle(size=70, color=ACCENT, opacity=1).encode(**axes),
    )
    return svg(chart.properties(height=_HEIGHT), HALF_WIDTH)


def rule_strengths(rows: pl.DataFrame) -> str:
    """The `confidence` and `lift` of each rule, by `level`."""
    chart = plot(rows).mark_point(size=36, filled=True, opacity=0.7)
    chart = chart.encode(
        x=alt.X(
            "lift:Q",
            title="Times more often than by chance (log scale)",
            scale={"type": "log", "domainMin": 1},
            axis={"grid": False, "tickCount": 4, "format": ",~f"},
        ),
        y=alt.Y(
            "confidence:Q",
            title="How often the rule holds",
            scale={"domain": [0, 1]},
            axis={"format": "%", "tickCount": 5},
        ),
        color=alt.Color("level:N", title="Rules between"),
        shape=alt.Shape("level:N", title="Rules between"),
    )
    return svg(chart.properties(height=_HEIGHT), HALF_WIDTH)
