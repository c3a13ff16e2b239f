"""Runs backstory from this checkout, installing what it needs first: python3 scripts/run.py demo"""

import sys

from environment import python_with, run_module

run_module(python_with("."), "backstory", sys.argv[1:])
