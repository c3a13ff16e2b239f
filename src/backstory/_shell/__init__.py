"""Work out what an agent's shell commands wrote, from their text alone."""
