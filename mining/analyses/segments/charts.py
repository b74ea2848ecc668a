"""The charts of segments, as Vega-Lite."""

from typing import Any

import polars as pl

from ....schemas.view import ACCENT, INK, QUIET, SHORT_AMOUNT, THIRD_WIDTH

Spec = dict[str, Any]

_HEIGHT = 180
_LEAST_ROW_HEIGHT = 16
_MAP_WIDTH = THIRD_WIDTH - 50
_HEXAGON = "M0,-1.155L1,-0.577L1,0.577L0,1.155L-1,0.577L-1,-0.577Z"
_LETTER = {"text": {"field": "letter"}}


def profiles(rows: pl.DataFrame, currency: str) -> Spec:
    """Each `letter` at its `pace` and order `size`, as large as its `members`."""
    area = _number("members", legend=None, scale={"range": [200, 1100]})
    return {
        "height": _HEIGHT,
        "encoding": {
            "x": _logarithmic(rows["pace"], "Orders a year (log scale)"),
            "y": _logarithmic(rows["size"], f"Order size ({currency}, log scale)"),
        },
        "layer": [
            {"mark": {"type": "circle", "opacity": 0.85, "stroke": "white"}, "encoding": {"size": area}},
            {"mark": {"type": "text", "color": "white", "fontWeight": "bold"}, "encoding": _LETTER},
        ],
    }


def flows(rows: pl.DataFrame) -> Spec:
    """The `members` that went from each `origin` to each `destination`."""
    origins, destinations = (
        sorted(set(rows[end]), key=lambda label: (len(label), label)) for end in ("origin", "destination")
    )
    shade = _number("members", scale={"type": "sqrt", "range": [0.15, 0.7]}, legend=None)
    return {
        "height": max(_HEIGHT, _LEAST_ROW_HEIGHT * len(origins)),
        "encoding": {
            "x": {
                "field": "destination",
                "title": "This month",
                "sort": destinations,
                "axis": {"labelAngle": 0},
            },
            "y": {"field": "origin", "title": "Last month", "sort": origins},
        },
        "layer": [
            {
                "mark": {"type": "rect", "stroke": "white", "strokeWidth": 2},
                "encoding": {"color": _either("stayed", QUIET, ACCENT), "opacity": shade},
            },
            {"mark": {"type": "text", "fontSize": 10}, "encoding": {"text": _number("members", format=",d")}},
        ],
    }


def u_matrix(rows: pl.DataFrame) -> Spec:
    """A hexagon with its `letter` at each `grid_x` and `grid_y`, shaded by `u_height`."""
    across, up = (max(rows[name]) + 1.4 for name in ("grid_x", "grid_y"))
    unit = _MAP_WIDTH / max(across, up)
    bare = {"labels": False, "ticks": False, "grid": False, "domain": False}
    legend = {"gradientLength": 140, "gradientThickness": 8, "format": ".2f"}
    shade = _number("u_height", title="Distance", scale={"range": ["#f1f7f8", "#3f97a8"]}, legend=legend)
    hexagon = {
        "type": "point",
        "shape": _HEXAGON,
        "size": unit**2,
        "filled": True,
        "opacity": 1,
        "stroke": "white",
    }
    return {
        "height": up * unit,
        "encoding": {
            "x": _number(
                "grid_x", title="Across the map", axis=bare, scale=_sheet(0, _MAP_WIDTH, across, unit)
            ),
            "y": _number("grid_y", title="Up the map", axis=bare, scale=_sheet(up * unit, 0, up, unit)),
        },
        "layer": [
            {"mark": hexagon, "encoding": {"color": shade}},
            {"mark": {"type": "text", "color": INK, "fontSize": min(11, unit * 0.6)}, "encoding": _LETTER},
        ],
    }


def _number(field: str, **options: Any) -> Spec:
    return {"field": field, "type": "quantitative", **options}


def _either(flag: str, colour: str, otherwise: str) -> Spec:
    return {"condition": {"test": f"datum.{flag}", "value": colour}, "value": otherwise}


def _logarithmic(values: pl.Series, title: str) -> Spec:
    """A scale that has room for zero, with ticks at 1, 3, 10, 30 and so on."""
    numbers = values.cast(pl.Float64).to_list()
    low, high = (min(numbers) + 1) / 2 - 1, (max(numbers) + 1) * 2
    ticks = [
        tick
        for tick in (0, *(digit * 10**power for power in range(12) for digit in (1, 3)))
        if low <= tick <= high
    ]
    axis = {"labelExpr": SHORT_AMOUNT, "grid": False, "values": ticks, "labelOverlap": True}
    return _number(
        values.name, title=title, scale={"type": "symlog", "domain": [low, high], "nice": False}, axis=axis
    )


def _sheet(start: float, end: float, units: float, unit: float) -> Spec:
    """A scale of `unit` pixels a step, centred between `start` and `end`, so that the hexagons meet."""
    middle, reach = (start + end) / 2, units * unit / 2 * (1 if end > start else -1)
    return {"domain": [-0.7, units - 0.7], "range": [middle - reach, middle + reach], "nice": False}
