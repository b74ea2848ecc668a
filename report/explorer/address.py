"""A page's address. It holds the page's whole state, so that it can be shared."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlencode

from ...schemas.errors import SpendtideError


class NotFoundError(SpendtideError):
    """An address names something that the warehouse does not have."""


@dataclass(frozen=True)
class Address:
    path: str
    parameters: Mapping[str, str] = field(default_factory=dict)

    def get(self, name: str, default: str = "") -> str:
        return self.parameters.get(name, default)

    def with_(self, changes: Mapping[str, object]) -> "Address":
        """A value of None removes the parameter."""
        merged = {**self.parameters, **changes}
        return Address(self.path, {name: str(value) for name, value in merged.items() if value is not None})

    def __str__(self) -> str:
        return f"{self.path}?{urlencode(self.parameters, safe=':')}" if self.parameters else self.path


def address(path: str, **parameters: object) -> Address:
    return Address(path).with_(parameters)
