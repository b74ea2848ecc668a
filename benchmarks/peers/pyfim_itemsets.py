"""The pyfim algorithm named in the last argument, on one case."""

import sys
from importlib.metadata import version

import fim
from basket_cases import measure

mine = getattr(fim, sys.argv[-1])
measure(lambda baskets, min_count: mine(baskets, supp=-min_count, report="a"), version("pyfim"))
