"""Named segments of buyers, companies and suppliers that last from month to month."""

from ....schemas.analysis import Analysis, Model
from ....schemas.tables.columns import ENTITIES
from .step import segments
from .tables import model_of, topic_of
from .views import who_trades_alike

ANALYSIS = Analysis(
    [segments],
    views=[who_trades_alike],
    models=[
        Model(
            model_of(entity),
            f"{entity.title()} segments",
            "member",
            [topic_of(entity, "monthly")],
            "Segments",
        )
        for entity in ENTITIES
    ],
)
