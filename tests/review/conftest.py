import pytest

from support.repository import Repo, code


@pytest.fixture
def repo(home):
    return Repo(home)


@pytest.fixture
def branch(repo):
    """The branch `work` has two commits, and `main` has moved on."""
    for name in ("one", "two"):
        repo.put(f"{name}.py", code(name))
        repo.commit(name)
    repo.git("checkout", "main")
    repo.put("upstream.py", code("upstream"))
    repo.commit("upstream")
    repo.git("checkout", "work")
    return repo
