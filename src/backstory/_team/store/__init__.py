"""Store and index the sessions that members have pushed."""
