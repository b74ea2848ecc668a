"""scikit-learn and scipy.stats take a second to load, so steps import them where they are used."""

from threading import RLock

IMPORTING = RLock()
"""Held for each such import. Two threads that enter one package by different modules can find it half loaded."""
