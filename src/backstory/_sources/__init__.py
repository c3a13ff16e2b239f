"""The places that sessions come from."""
