"""Makes the checkout's own virtual environment, with nothing but the standard library."""

import os
import re
import subprocess
import sys
import venv
from itertools import chain
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def python_with(requirement: str, *, lowest: bool = False) -> Path:
    """Return the environment's interpreter, once `requirement` is installed for today's pyproject.toml.

    With `lowest` it is a second environment, in which each dependency has the lowest version that is allowed.
    """
    if sys.version_info < (3, 11):  # noqa: UP036 (this file is run before anything has checked)
        sys.exit("backstory needs Python 3.11 or later.")
    folder = ROOT / ".venv" / "lowest" if lowest else ROOT / ".venv"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    wanted = (ROOT / "pyproject.toml").read_bytes()
    receipt = folder / f"installed{requirement}.toml"
    if not (python.exists() and receipt.exists() and receipt.read_bytes() == wanted):
        print(f"Installing into {folder} …", file=sys.stderr)
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", requirement]
        if subprocess.run([*pip, *(_floors(wanted) if lowest else ())], cwd=ROOT, stdout=sys.stderr).returncode:
            sys.exit("The installation failed; pip says why above.")
        receipt.write_bytes(wanted)
    return python


def _floors(pyproject: bytes) -> list[str]:
    """Turn each `name>=version` of the dependencies and their extras into `name==version`."""
    import tomllib  # which an older Python lacks, and that one is to be told so

    project = tomllib.loads(pyproject.decode())["project"]
    requirements = chain(project["dependencies"], *project["optional-dependencies"].values())
    return [each.replace(">=", "==", 1) for each in requirements if re.match(r"[^;]*>=", each)]


def run_module(python: Path, module: str, arguments: list[str]) -> None:
    """Run a module in this process's place, so that signals and the exit status are the module's own."""
    command = [str(python), "-m", module, *arguments]
    if os.name == "nt":
        sys.exit(subprocess.run(command).returncode)
    os.execv(python, command)
