"""Fuzzy clustering. Shapes are given in N rows, d columns and K clusters.

`points`, `model`, `prototypes` and `gaussians` need only numpy, so a stored model is applied without
loading scikit-learn.
"""
