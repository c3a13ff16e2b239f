"""A PostgreSQL cluster of the tests' own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest

from support import secrets

_OPTIONS = "-c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off -c full_page_writes=off"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def programs_folder():
    """Return the folder of the server's programs, which Debian keeps off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the PostgreSQL tests need its initdb on PATH")
    return Path(found).resolve().parent


class Postgres:
    def __init__(self, folder):
        self.programs, self._folder, self._numbers = programs_folder(), folder, count(1)
        self.port, self.password = free_port(), secrets.password()
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        (folder / "password").write_text(self.password)
        for path in (folder, folder / "password") if self._user else ():
            shutil.chown(path, self._user)
        self._run(
            "initdb", "--no-sync", "-U", "tests", "-A", "password", "--pwfile=password", "-E", "UTF8", "--no-locale"
        )

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log=log", "-o", f"-p {self.port} {_OPTIONS}")

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def url(self, name):
        return f"postgresql://tests:{quote(self.password, safe='')}@127.0.0.1:{self.port}/{name}"

    @contextmanager
    def database(self):
        """Yield the URL of a new, empty database."""
        name = f"team{next(self._numbers)}"
        self._execute(f"CREATE DATABASE {name}")
        yield self.url(name)
        self._execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, program, *arguments):
        command = [self.programs / program, *arguments, "-D", "data"]
        done = subprocess.run(command, cwd=self._folder, user=self._user, env={}, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@contextmanager
def running_postgres():
    # Its folder is not among pytest's, which only the user who runs the tests can enter.
    with tempfile.TemporaryDirectory(prefix="backstory-postgres-") as folder:
        cluster = Postgres(Path(folder))
        cluster.start()
        try:
            yield cluster
        finally:
            cluster.stop()
