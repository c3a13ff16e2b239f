"""The client of a team server. It is the only code that uses the network, so it is imported only when asked for."""
