"""The strength of the rules, and the surest of each kind."""

from ....schemas.view import Chart, Listing, Nothing, Results, Section, Words, view
from .tables import TOPICS

DRAWN_PER_LEVEL = 100

_STRENGTHS = f"""
    SELECT CASE level WHEN 'category' THEN 'categories' ELSE level || 's' END AS level, confidence, lift
    FROM association_rules r WHERE rank <= {DRAWN_PER_LEVEL} ORDER BY r.level, rank"""
_SUREST = """
    SELECT rule "Pattern", lift "Times as often as overall" FROM association_rules
    ORDER BY rank, level"""
_LEVEL = {"field": "level", "type": "nominal", "title": "Rules between"}
_SCATTER = {
    "height": 190,
    "mark": {"type": "point", "size": 36, "filled": True, "opacity": 0.7},
    "encoding": {
        "x": {
            "field": "lift",
            "type": "quantitative",
            "title": "Times as often as overall (log scale)",
            "scale": {"type": "log", "domainMin": 1},
            "axis": {"grid": False, "tickCount": 4, "format": ",~f"},
        },
        "y": {
            "field": "confidence",
            "type": "quantitative",
            "title": "How often the rule holds",
            "scale": {"domain": [0, 1]},
            "axis": {"format": "%", "tickCount": 5},
        },
        "color": _LEVEL,
        "shape": _LEVEL,
    },
}


@view("Bought together", "What is bought together?")
def bought_together(results: Results) -> Section:
    if not (rules := results.sql("SELECT count(*) FROM association_rules").item()):
        return Section(Nothing("Nothing goes together more than by chance.", list(TOPICS.values())))
    caption = f"A mark is a rule, up to {DRAWN_PER_LEVEL} of each kind. The strongest lie at the top right."
    surest = Listing(
        "The surest of each kind", _SUREST, formats={"Times as often as overall": ",.1f"}, most=6
    )
    answer = Words("The orders show {rules:count:pattern} among items, categories or suppliers.", rules=rules)
    strengths = Chart("How strong the rules are", _STRENGTHS, _SCATTER, caption)
    return Section(answer, [[surest]], appendix=[[strengths]])
