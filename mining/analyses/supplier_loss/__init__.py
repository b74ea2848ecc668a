"""Which suppliers are lost or about to be, and why."""

from .step import supplier_status

__all__ = ["supplier_status"]
