"""Answer `review` and `blame` with masked view models."""
