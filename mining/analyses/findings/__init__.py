"""The month's findings from every analysis, in one list."""

from .step import findings

__all__ = ["findings"]
