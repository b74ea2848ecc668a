"""The steps that write the feature tables."""

from .descriptions import descriptions
from .item_history import item_history
from .lines import lines
from .panels import panels
from .purchases import purchases
from .source_months import source_months
from .supplier_history import supplier_history
from .supplier_signals import supplier_signals
from .trade import trade

FEATURES = [
    descriptions,
    lines,
    trade,
    source_months,
    item_history,
    panels,
    supplier_history,
    supplier_signals,
    purchases,
]
