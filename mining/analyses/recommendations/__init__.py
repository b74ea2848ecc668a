"""What each buyer should be shown next, and how last month's lists did."""

from .step import recommendations

__all__ = ["recommendations"]
