"""The sessions that members have pushed, and the index of them."""
