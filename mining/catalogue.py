"""Every built-in step. Each comes after the steps whose tables it reads."""

from ..schemas.step import Step
from .analyses.association_rules import association_rules
from .analyses.class_rules import class_rules
from .analyses.segments import segments
from .features.panels import PANEL_STEPS
from .features.trade import trade

STEPS: list[Step] = [trade, *PANEL_STEPS, association_rules, segments, class_rules]
