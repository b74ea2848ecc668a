"""What is bought off contract, and whether contracts are kept."""

from ....schemas.analysis import Analysis
from .findings import FINDERS
from .step import contract_compliance
from .views import contracts

ANALYSIS = Analysis([contract_compliance], FINDERS, [contracts])
