"""The look that all charts share, and their way to SVG."""

import altair as alt
import polars as pl
import vl_convert

INK, MUTED, RULE = "#1b2733", "#5b6875", "#e3e8ec"
MAIN, ACCENT, QUIET = "#17697a", "#c8622a", "#aab6bf"
PALETTE = [MAIN, ACCENT, "#7fb7be", "#6b5b95", "#d9a93f", "#5d8a4a", "#b5566f", QUIET, "#2f4858", "#c9b79c"]
# Drawn about as wide as a phone, so that no label has to shrink there.
HALF_WIDTH, THIRD_WIDTH = 370, 310
SHORT_AMOUNT = "replace(format(datum.value, abs(datum.value) < 1 ? '~f' : '~s'), 'G', 'bn')"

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


def plot(rows: pl.DataFrame) -> alt.Chart:
    """Users' text enters a chart only here, as values, and never as a field or an expression."""
    return alt.Chart({"values": rows.cast({pl.Decimal: pl.Float64}).to_dicts()})


def svg(chart: alt.TopLevelMixin, width: int) -> str:
    """`width` includes axes and legends, so that text has one size in neighbouring charts."""
    frame = {"width": width, "autosize": {"type": "fit-x", "contains": "padding"}, "config": _CONFIG}
    return vl_convert.vegalite_to_svg(chart.to_dict(validate=False) | frame, allowed_base_urls=[])
