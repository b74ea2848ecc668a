"""How buyers, companies and suppliers develop."""

from ....schemas.analysis import Analysis
from .comparisons import spend_changes
from .dependence import dependence
from .findings import FINDERS
from .step import development
from .views import changes
from .volumes import volumes

ANALYSIS = Analysis([development, volumes, spend_changes, dependence], FINDERS, [changes])
