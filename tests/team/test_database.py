import stat
import subprocess
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import inspect, text

from backstory import BackstoryError
from backstory._team import commands
from backstory._team.database import Database, lock
from backstory._team.schema import migrate
from backstory._team.store.tables import WORDS_TABLE
from backstory._team.tables import metadata
from support import secrets
from support.command import COMMAND, backstory, output_of
from support.postgres import free_port
from support.team import ADMIN, AUTHOR


def test_the_migrations_make_the_tables_that_the_code_uses(database):
    with database.read() as connection:
        options = {"include_name": lambda name, *_: not (name or "").startswith(WORDS_TABLE)}
        assert compare_metadata(MigrationContext.configure(connection, opts=options), metadata) == []


def test_several_processes_can_start_on_an_empty_database_at_once(database_url):
    command = [*COMMAND, "team", "add", ADMIN, "--database", database_url]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) for _ in range(3)]
    said = [process.communicate()[1] for process in processes]

    assert [process.returncode for process in processes] == [0, 0, 0], said
    with commands.open_database(database_url) as database:
        assert [(member.email, len(tokens)) for member, tokens in commands.roster(database)] == [(ADMIN, 3)]


def test_opening_a_current_database_waits_for_no_writer(database, database_url):
    with database.write() as connection:
        lock(connection, "schema")

        with commands.open_database(database_url) as second:
            assert commands.roster(second) == []


def test_a_later_schema_is_refused(database):
    with database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))

    with pytest.raises(BackstoryError, match="upgrade backstory"):
        migrate(database)


def test_another_programs_database_is_left_alone(database_url):
    with closing(Database(database_url)) as database:
        with database.write() as connection:
            connection.execute(text("CREATE TABLE orders (id integer)"))

        with pytest.raises(BackstoryError, match="another program's tables"):
            migrate(database)
        with database.read() as connection:
            assert inspect(connection).get_table_names() == ["orders"]


def test_a_write_that_fails_leaves_nothing(database):
    with pytest.raises(KeyError), database.write() as connection:
        connection.execute(text("CREATE TABLE half (id integer)"))
        connection.execute(text("INSERT INTO settings VALUES ('half', 'done')"))
        raise KeyError

    with database.read() as connection:
        assert not inspect(connection).has_table("half")
        assert connection.scalar(text("SELECT count(*) FROM settings")) == 0


def test_a_reader_sees_one_state_throughout(database):
    with database.read() as connection:
        before = connection.scalar(text("SELECT count(*) FROM members"))
        commands.add(database, AUTHOR, "member")
        assert connection.scalar(text("SELECT count(*) FROM members")) == before == 0


@pytest.mark.skipif("sys.platform == 'win32'")
def test_the_default_database_is_private(home):
    with commands.open_database(None):
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in home.rglob("team.db*")}
        assert modes == {"team.db": 0o600, "team.db-wal": 0o600, "team.db-shm": 0o600}
        assert stat.S_IMODE(next(home.rglob("team.db")).parent.stat().st_mode) == 0o700


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://team:{password}@127.0.0.1:{port}/team",
        "postgresql://127.0.0.1:{port}/team?password={password}",
        "postgresql://team:x@{password}@127.0.0.1:{port}/team",
        "postgresql://team:x@y/{password}@127.0.0.1:{port}/team",
        "postgresql://team:x@{password}?y@127.0.0.1:{port}/team",
        "postgresql://127.0.0.1:{port}/team?password=x@{password}",
        "postgresql://team:{password}/team",
        "mysql://team:{password}@127.0.0.1:{port}/team",
        "host=127.0.0.1 password={password}",
        "sqlite://",
    ],
)
def test_a_url_that_does_not_work_is_reported_without_its_password(url):
    password = secrets.password()[-7:]

    with pytest.raises(BackstoryError, match="cannot") as raised:
        commands.open_database(url.format(password=password, port=free_port())).__enter__()

    assert password not in str(raised.value)


def test_a_file_that_is_no_database_is_reported_and_kept(tmp_path):
    (path := tmp_path / "notes.txt").write_text("some notes\n" * 100)

    with pytest.raises(BackstoryError, match=r"notes\.txt: file is not a database"):
        commands.open_database(f"sqlite:///{path}").__enter__()
    assert path.read_text() == "some notes\n" * 100


def test_without_the_extra_only_the_team_commands_fail_and_they_name_it(tmp_path, monkeypatch):
    (tmp_path / "sqlalchemy.py").write_text("raise ModuleNotFoundError(name='sqlalchemy')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    done = backstory("team", "serve")

    assert (done.returncode, b"backstory[team]" in done.stderr) == (1, True)
    assert "team" in output_of("--help")
