"""Named segments of buyers, companies and suppliers that last from month to month."""

from ....schemas.analysis import Analysis
from .step import segments
from .views import who_trades_alike

ANALYSIS = Analysis([segments], views=[who_trades_alike])
