"""An analysis: its steps, its findings and its views, as one object."""

from collections.abc import Sequence
from dataclasses import dataclass

from .finding import Finder
from .step import Step, Topic
from .view import View


@dataclass(frozen=True)
class Model:
    """Something that predicts, and grades itself in results.model_scores."""

    name: str
    title: str
    case: str
    """What it is scored on, such as a supplier."""
    topics: Sequence[Topic] = ()
    """The notes that can say why it has no score."""
    output: str = "Predictions"
    """What it makes, as the report calls it."""


@dataclass(frozen=True)
class Analysis:
    steps: Sequence[Step] = ()
    finders: Sequence[Finder] = ()
    views: Sequence[View] = ()
    models: Sequence[Model] = ()
