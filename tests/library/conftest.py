import pytest

from backstory._library.library import Library
from backstory._readers.agent import Machine
from backstory._render import Sealer


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def library(home, tmp_path, warnings):
    return Library(Machine(home), Sealer(), tmp_path / "cache", warn=warnings.append)
