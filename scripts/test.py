"""Runs the tests, installing what they need first. Arguments go to pytest; with none, up to four cores share the work.

`--lowest` runs them on the lowest versions that pyproject.toml allows, and without the slow ones that need a browser.
"""

import os
import sys

from environment import ROOT, python_with, run_module

lowest = "--lowest" in sys.argv
arguments = [word for word in sys.argv[1:] if word != "--lowest"] or ["-n=auto", "--maxprocesses=4", "--dist=worksteal"]
python = python_with(".[test]", lowest=True) if lowest else python_with(".[dev]")
os.chdir(ROOT)
run_module(python, "pytest", ["-m", "not browser", *arguments] if lowest else arguments)
