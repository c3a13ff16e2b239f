"""Bring a database's tables up to date."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, inspect

from backstory._errors import BackstoryError
from backstory._team.database import Database, lock


def migrate(database: Database) -> None:
    """Run the migrations that the database lacks, all or none. Of several processes, one does so and the rest wait."""
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    scripts = ScriptDirectory.from_config(config)
    with database.read() as connection:
        if _revision(connection, scripts, database.name) == scripts.get_current_head():
            return  # without waiting for whoever is pushing
    with database.write() as connection:
        lock(connection, "schema")
        _revision(connection, scripts, database.name)  # another process may have been quicker
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def _revision(connection: Connection, scripts: ScriptDirectory, name: str) -> str | None:
    """Return the last migration that has run, or None for an empty database. Refuse one that we cannot use."""
    tables = inspect(connection).get_table_names()
    if not tables:
        return None
    current = MigrationContext.configure(connection).get_current_revision()
    if not current or "credentials" not in tables:
        raise BackstoryError(f"the database {name} holds another program's tables; give it an empty one")
    if current not in {script.revision for script in scripts.walk_revisions()}:
        raise BackstoryError(f"the database {name} was made by a later version; upgrade backstory")
    return current
