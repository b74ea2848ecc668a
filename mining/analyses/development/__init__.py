"""How buyers, companies and suppliers develop."""

from ....schemas.analysis import Analysis
from .findings import FINDERS
from .step import development
from .views import changes

ANALYSIS = Analysis([development], FINDERS, [changes])
