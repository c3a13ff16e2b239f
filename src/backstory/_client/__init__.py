"""Talk to a team server. This is the only code that uses the network, so it is imported only when asked for."""
