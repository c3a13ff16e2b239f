"""A test that uses `team`, `database` or `database_url` runs twice: on SQLite, and on PostgreSQL."""

import pytest

from backstory._team.commands import open_database
from support.postgres import running_postgres
from support.team import team_thread


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path_factory):
    """The database is new and empty."""
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path_factory.mktemp('database') / 'team.db'}"
    else:
        with request.getfixturevalue("postgres").database() as url:
            yield url


@pytest.fixture
def database(database_url):
    with open_database(database_url) as database:
        yield database


@pytest.fixture
def team(database_url):
    with team_thread(database_url) as team:
        yield team
