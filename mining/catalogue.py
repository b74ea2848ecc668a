"""Every built-in analysis, in the order of the report, and the steps that they come to."""

from collections.abc import Sequence

from ..schemas.analysis import Analysis
from ..schemas.errors import SettingsError
from ..schemas.step import Step
from .analyses import (
    association_rules,
    categories,
    class_rules,
    concentration,
    consolidation,
    contracts,
    controls,
    development,
    forecasts,
    off_marketplace,
    recommendations,
    segments,
    spend_figures,
    supplier_loss,
)
from .features.steps import FEATURES
from .findings.step import findings_step

ANALYSES = [
    spend_figures.ANALYSIS,
    forecasts.ANALYSIS,
    controls.ANALYSIS,
    off_marketplace.ANALYSIS,
    contracts.ANALYSIS,
    consolidation.ANALYSIS,
    development.ANALYSIS,
    segments.ANALYSIS,
    supplier_loss.ANALYSIS,
    class_rules.ANALYSIS,
    concentration.ANALYSIS,
    recommendations.ANALYSIS,
    association_rules.ANALYSIS,
    categories.ANALYSIS,
]


def steps_of(analyses: Sequence[Analysis]) -> list[Step]:
    """With the features and the findings, each step after those whose tables it reads."""
    finders = [finder for analysis in analyses for finder in analysis.finders]
    steps = [*FEATURES, *(step for analysis in analyses for step in analysis.steps), findings_step(finders)]
    writers = {table.name: step for step in steps for table in step.writes if not table.is_shared}
    ordered: dict[str, Step] = {}

    def visit(step: Step, waiting: tuple[str, ...]) -> None:
        if step.name in waiting:
            raise SettingsError(f"These steps read each other's tables in a circle: {', '.join(waiting)}.")
        if step.name not in ordered:
            for read in step.reads.values():
                if not read.before and read.table.name in writers:
                    visit(writers[read.table.name], (*waiting, step.name))
            ordered[step.name] = step

    for step in steps:
        visit(step, ())
    return list(ordered.values())


STEPS = steps_of(ANALYSES)
