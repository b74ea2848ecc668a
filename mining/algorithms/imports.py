"""scikit-learn and scipy are slow to load, and a run that computes nothing needs neither."""

import os
from importlib import import_module
from threading import RLock
from typing import TYPE_CHECKING, Any

# scikit-learn adds these as it loads. polars' threads may by then be reading the environment, which would crash.
os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "True")
os.environ.setdefault("KMP_INIT_AT_FORK", "FALSE")

IMPORTING = RLock()
"""Held while either is imported. Two threads that enter one package by different modules can find it half loaded."""


class _Deferred:
    """A module that is imported when one of its names is first used."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        with IMPORTING:
            setattr(self, name, found := getattr(import_module(self._module), name))
        return found


if TYPE_CHECKING:
    from scipy import linalg, sparse, special
else:
    linalg, sparse, special = (_Deferred(f"scipy.{name}") for name in ("linalg", "sparse", "special"))

__all__ = ["IMPORTING", "linalg", "sparse", "special"]
