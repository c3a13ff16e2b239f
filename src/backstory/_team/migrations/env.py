"""Alembic runs this file, inside the transaction that `schema.migrate` has opened."""

from alembic import context

from backstory._team.tables import metadata

# The metadata lends its naming convention to the constraints that migrations create.
context.configure(connection=context.config.attributes["connection"], target_metadata=metadata, transactional_ddl=True)
context.run_migrations()
