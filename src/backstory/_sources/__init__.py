"""Define the places that sessions come from."""
