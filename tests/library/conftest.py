import pytest

from support.library import library_in


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def library(home, tmp_path, warnings):
    return library_in(home, cache_folder=tmp_path / "cache", warn=warnings.append)
