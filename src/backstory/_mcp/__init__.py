"""The Model Context Protocol server, through which agents ask the library."""
