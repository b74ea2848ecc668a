"""The look that all charts share, and their way to SVG."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from ..schemas.view import ACCENT, HALF_WIDTH, INK, MAIN, QUIET, SHORT_AMOUNT

MUTED, RULE = "#5b6875", "#e3e8ec"
PALETTE = [MAIN, ACCENT, "#7fb7be", "#6b5b95", "#d9a93f", "#5d8a4a", "#b5566f", QUIET, "#2f4858", "#c9b79c"]

_BAR_STEP = 33
_LETTER_WIDTH = 6.5
_LABELS = {"labelColor": MUTED, "labelFontSize": 11, "titleColor": MUTED, "titleFontWeight": "normal"}
_CONFIG = {
    "aria": False,
    "background": None,
    "font": "Arial, Liberation Sans, Helvetica, sans-serif",
    "view": {"stroke": None},
    "axis": {**_LABELS, "gridColor": RULE, "domainColor": QUIET, "tickColor": QUIET, "titlePadding": 8},
    "legend": {**_LABELS, "orient": "top", "titleOrient": "left", "offset": 8},
    "range": {"category": PALETTE},
    "mark": {"color": MAIN},
    "text": {"color": INK, "fontSize": 11},
}


def bars_spec(rows: pl.DataFrame, axis: str) -> dict[str, Any]:
    """A bar of each `value`, under its `label` and `figure`: beside it, a name would have no room."""
    room = HALF_WIDTH - 30 - _LETTER_WIDTH * max(map(len, rows["figure"]))
    is_money = rows["value"].dtype.is_decimal()
    ticks = {"tickCount": 5, "grid": False, "labelExpr": SHORT_AMOUNT if is_money else "datum.label"}
    bar = {
        "x": {"field": "value", "type": "quantitative", "title": axis, "axis": ticks},
        "color": {"condition": {"test": "datum.is_quiet", "value": QUIET}, "value": MAIN},
    }

    def text(field: str, x: int | str, **mark: Any) -> dict[str, Any]:
        return {
            "mark": {"type": "text", "dy": -6, **mark},
            "encoding": {"x": {"value": x}, "text": {"field": field}},
        }

    return {
        "height": _BAR_STEP * rows.height,
        "transform": [{"window": [{"op": "row_number", "as": "place"}]}],
        "encoding": {"y": {"field": "place", "type": "ordinal", "axis": None}},
        "layer": [
            {"mark": {"type": "bar", "size": 10, "yOffset": 7}, "encoding": bar},
            text("label", 0, align="left", limit=room),
            text("figure", "width", align="right", fontWeight="bold"),
        ],
    }


def svg(spec: Mapping[str, Any], width: int) -> str:
    """`width` includes axes and legends, so that text has one size in neighbouring charts."""
    import vl_convert  # Slow to load, and a run with no report to draw never needs it.

    frame = {"width": width, "autosize": {"type": "fit-x", "contains": "padding"}, "config": _CONFIG}
    return vl_convert.vegalite_to_svg({**spec, **frame}, allowed_base_urls=[])
