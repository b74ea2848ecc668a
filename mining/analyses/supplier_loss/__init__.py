"""Which suppliers are lost or about to be, and why."""

from ....schemas.analysis import Analysis, Model
from .findings import FINDERS
from .step import supplier_status
from .tables import RISK
from .views import suppliers

ANALYSIS = Analysis(
    [supplier_status],
    FINDERS,
    [suppliers],
    [Model("supplier_loss", "Risk of losing a supplier", "supplier", [RISK])],
)
