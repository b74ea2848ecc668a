"""Every built-in step. Each comes after the steps whose tables it reads."""

from ..schemas.step import Step
from .analyses.association_rules import association_rules
from .analyses.class_rules import class_rules
from .analyses.concentration import buyer_concentration
from .analyses.consolidation import price_variance, supplier_consolidation
from .analyses.controls import order_controls
from .analyses.development import development
from .analyses.findings import findings
from .analyses.off_marketplace import off_marketplace
from .analyses.recommendations import recommendations
from .analyses.segments import segments
from .analyses.spend_figures import spend_figures
from .analyses.supplier_loss import supplier_status
from .features.descriptions import descriptions
from .features.item_history import item_history
from .features.panels import PANEL_STEPS
from .features.purchases import purchases
from .features.supplier_history import supplier_history
from .features.supplier_signals import supplier_signals
from .features.trade import trade

STEPS: list[Step] = [
    trade,
    item_history,
    *PANEL_STEPS,
    association_rules,
    segments,
    class_rules,
    development,
    off_marketplace,
    supplier_history,
    supplier_signals,
    supplier_status,
    recommendations,
    buyer_concentration,
    spend_figures,
    order_controls,
    descriptions,
    purchases,
    supplier_consolidation,
    price_variance,
    findings,
]
