"""Bringing a database's tables up to date."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect

from backstory._errors import BackstoryError
from backstory._team.database import Database, lock


def migrate(database: Database) -> None:
    """Run the migrations that the database lacks, all or none. Of several processes, one does so and the rest wait."""
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    with database.write() as connection:
        lock(connection, "schema")
        current = MigrationContext.configure(connection).get_current_revision()
        tables = inspect(connection).get_table_names()
        if tables and not (current and "credentials" in tables):
            raise BackstoryError(f"the database {database.name} holds another program's tables; give it an empty one")
        if current and current not in known:
            raise BackstoryError(f"the database {database.name} was made by a later version; upgrade backstory")
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
