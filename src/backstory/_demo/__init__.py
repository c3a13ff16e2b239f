"""Act a made-up history out in a scratch home, so that its logs and its repository are real ones."""
