"""The archive, which keeps agents' original logs after the agents have deleted them. docs/archive.md has its format."""
