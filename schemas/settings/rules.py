"""`[rules]`"""

from .section import Section


class RuleSettings(Section):
    pass
