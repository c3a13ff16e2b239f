"""The one way in for commands, pages and programs."""
