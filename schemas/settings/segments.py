"""`[segments]`"""

from .section import Section


class SegmentSettings(Section):
    pass
