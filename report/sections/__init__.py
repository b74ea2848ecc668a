"""The report's sections, in their order. Each is a function of a month's results."""

from . import buying, players, segments, spend, suppliers, trust

SECTIONS = (
    spend.spend,
    buying.off_marketplace,
    buying.consolidation,
    players.development,
    segments.segments,
    suppliers.lost_suppliers,
    players.channelling,
    buying.recommendations,
    trust.model_scores,
    trust.data_quality,
    trust.restatements,
)
