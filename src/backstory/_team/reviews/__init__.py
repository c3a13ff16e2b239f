"""The reviews that members have pushed: storing them, and serving them through the review page."""
