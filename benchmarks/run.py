"""Runs every benchmark, each of which makes its own input: python benchmarks/run.py"""

import subprocess
import sys
from pathlib import Path

for name in ("commands", "readers", "viewer", "review", "why", "archive", "packs", "growth", "team"):
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
